//! A call's actions as each layer sees them.
//!
//! They differ where a layer declares the tool, and where it inspects code. A file can make values known in the
//! call's own text too, so a layer that does not inspect cannot share the actions of one that does.

use std::sync::Arc;

use crate::actions::{Actions, ExtractError, Sight, extract};
use crate::compiler::ir::Phase;
use crate::compiler::tree::Summary;
use crate::eval::Privacy;
use crate::model::CallContext;
use crate::model::tools::Tool;
use crate::runtime::layers::Layer;
use crate::runtime::queries::ActiveQuery;

type Extracted<'a> = Result<Actions<'a>, ExtractError>;

pub(super) struct LayerActions<'a> {
    /// What most layers see: no declared tool, and a look inside if any of them inspects.
    shared: Extracted<'a>,
    sight: Sight,
    others: Vec<(Vec<Tool>, Sight, Extracted<'a>)>,
    /// For each purpose that needs other than the shared actions, their place in `others`.
    places: Vec<(Purpose, usize)>,
}

/// Each with its layer's place.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Rules(usize),
    ShadowRules(usize),
    Totals(usize, Sight),
}

impl<'a> LayerActions<'a> {
    pub fn new(layers: &[Arc<Layer>], context: &CallContext<'a>) -> Self {
        let summaries =
            layers.iter().enumerate().filter_map(|(at, it)| Some((at, &it.loaded.as_ref().ok()?.policy.summary)));
        let sight = Sight::inner_if(summaries.clone().any(|(_, summary)| summary.inspects(Phase::of(context.call))));
        let mut all = Self { shared: extract(context, &[], sight), sight, others: Vec::new(), places: Vec::new() };
        summaries.for_each(|(index, summary)| all.add_layer(index, summary, context));
        all
    }

    fn add_layer(&mut self, index: usize, summary: &Summary, context: &CallContext<'a>) {
        let equivalents = || self.shared.iter().flat_map(|it| &it.equivalents).flat_map(|(_, it)| it.names());
        let is_called = |tool: &Tool| context.call.may_be_of(&tool.name) || equivalents().any(|name| name == tool.name);
        let [tools, shadow_tools] = [false, true].map(|is_shadow| {
            let called = summary.tools.iter().filter(|tool| tool.is_shadow == is_shadow && is_called(tool));
            called.map(|tool| Tool { is_shadow: false, ..tool.clone() }).collect::<Vec<_>>()
        });
        let phase = Phase::of(context.call);
        let [sight, shadow_sight] = [summary.inspects(phase), summary.inspects_or_shadows(phase)].map(Sight::inner_if);
        self.add(Purpose::Rules(index), &tools, sight, context);
        if !shadow_tools.is_empty() || shadow_sight != sight {
            let tools = if shadow_tools.is_empty() { &tools } else { &shadow_tools };
            self.add(Purpose::ShadowRules(index), tools, shadow_sight, context);
        }
        // A total that does not inspect skips inner actions itself, and needs others only after a file was read.
        let has_read_files = self.of(index).as_ref().is_ok_and(|actions| actions.has_read_files);
        for (inspects, differs) in [(true, sight == Sight::Outer), (false, has_read_files)] {
            if differs && summary.queries.iter().any(|query| query.inspects == inspects) {
                let sight = Sight::inner_if(inspects);
                self.add(Purpose::Totals(index, sight), &tools, sight, context);
            }
        }
    }

    fn add(&mut self, purpose: Purpose, tools: &[Tool], sight: Sight, context: &CallContext<'a>) {
        let is_shared = tools.is_empty() && sight == self.sight;
        if is_shared && matches!(purpose, Purpose::Rules(_)) {
            return;
        }
        let known = self.others.iter().position(|(own, own_sight, _)| own == tools && *own_sight == sight);
        self.places.push((purpose, known.unwrap_or(self.others.len())));
        if known.is_none() {
            self.others.push((tools.to_vec(), sight, extract(context, tools, sight)));
        }
    }

    fn find(&self, purpose: Purpose) -> Option<&Extracted<'a>> {
        let &(_, place) = self.places.iter().find(|(own, _)| *own == purpose)?;
        self.others.get(place).map(|(.., actions)| actions)
    }

    /// For the layer at this place.
    pub fn of(&self, index: usize) -> &Extracted<'a> {
        self.find(Purpose::Rules(index)).unwrap_or(&self.shared)
    }

    /// `None` unless the layer's shadow rules see other actions than its enforced ones.
    pub fn for_shadow_rules(&self, index: usize) -> Option<&Extracted<'a>> {
        self.find(Purpose::ShadowRules(index))
    }

    /// For what is stored of the call, whichever layer has asked for it.
    pub fn privacy<'s>(&'s self, context: &'s CallContext<'_>) -> Privacy<'s> {
        Privacy::new(context, self.others.iter().map(|(.., actions)| actions).chain([&self.shared]).flatten())
    }

    pub fn for_query(&self, query: &ActiveQuery) -> &Extracted<'a> {
        self.find(Purpose::Totals(query.layer, query.sight())).unwrap_or_else(|| self.of(query.layer))
    }
}
