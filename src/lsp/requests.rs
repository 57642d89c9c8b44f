//! The requests that the server answers.

use lsp_server::{ErrorCode, Request, RequestId};
use lsp_types::{CodeActionKind, ExecuteCommandParams, MessageType, Position, Range};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};

use super::features::{self, PROVE, TEST, View, actions, completion, highlighting, hover, navigation, rename};
use super::features::{symbols, testing};
use super::protocol::{Abilities, Refusal, uri};
use super::server::{Event, Server};
use super::worker::{Job, guarded};
use super::workspace::{Document, GroupId};
use crate::authoring::analysis::Cancel;

/// A request that a worker is to answer.
pub(super) struct Pending {
    _job: Job,
    /// An edit of this group makes the answer useless.
    pub group: Option<GroupId>,
}

pub(super) struct Reply {
    pub result: Value,
    /// Shown to the user, since few clients do anything with a command's result.
    pub message: Option<(MessageType, String)>,
}

pub(super) fn capabilities(abilities: Abilities) -> Value {
    json!({
        "positionEncoding": abilities.encoding.name(),
        "textDocumentSync": {"openClose": true, "change": 2, "save": {"includeText": false}},
        "completionProvider": {"triggerCharacters": ["\"", "."]},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": {"prepareProvider": true},
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": {"codeActionKinds": [actions::QUICK_FIX, actions::FIX_ALL]},
        "semanticTokensProvider": {"legend": highlighting::legend(), "full": true, "range": true},
        "inlayHintProvider": true,
        "codeLensProvider": {"resolveProvider": false},
        "executeCommandProvider": {"commands": [TEST, PROVE]},
        "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
    })
}

fn member<T: DeserializeOwned>(params: &Value, pointer: &str) -> Result<T, Refusal> {
    from_value(params.pointer(pointer).cloned().unwrap_or_default())
        .map_err(|error| Refusal::new(ErrorCode::InvalidParams, format!("{pointer}: {error}")))
}

impl Server {
    pub(super) fn answer(&mut self, Request { id, method, params }: Request) {
        let answer = match method.as_str() {
            "textDocument/inlayHint" => self.hint(&id, &params),
            "workspace/executeCommand" => self.execute(&id, params),
            _ => guarded(|| self.look_up(&method, &params)).map(Some),
        };
        // `None` is answered later.
        if let Some(answer) = answer.transpose() {
            self.client.respond(id, answer);
        }
    }

    pub(super) fn reply(&mut self, id: RequestId, reply: Result<Reply, Refusal>) {
        if let Ok(Reply { message: Some((kind, message)), .. }) = &reply {
            self.client.show(*kind, message);
        }
        self.client.respond(id, reply.map(|reply| reply.result));
    }

    fn look_up(&self, method: &str, params: &Value) -> Result<Value, Refusal> {
        let at = |view: &View<'_>| member::<Position>(params, "/position").map(|it| view.lines.offset(it));
        match method {
            "textDocument/completion" => self.viewing(params, |view| Ok(completion::complete(view, at(view)?))),
            "textDocument/hover" => self.viewing(params, |view| Ok(hover::hover(view, at(view)?))),
            "textDocument/definition" => self.viewing(params, |view| Ok(navigation::definition(view, at(view)?))),
            "textDocument/references" => self.viewing(params, |view| {
                let with_declaration: Option<bool> = member(params, "/context/includeDeclaration")?;
                Ok(navigation::references(view, at(view)?, with_declaration.unwrap_or(true)))
            }),
            "textDocument/prepareRename" => self.viewing(params, |view| rename::prepare(view, at(view)?)),
            "textDocument/rename" => {
                self.viewing(params, |view| rename::rename(view, at(view)?, &member::<String>(params, "/newName")?))
            }
            "textDocument/documentSymbol" => {
                self.viewing(params, |view| Ok(symbols::of_document(view, self.client.abilities.nests_symbols)))
            }
            "workspace/symbol" => Ok(symbols::of_workspace(&self.workspace, &member::<String>(params, "/query")?)),
            "textDocument/formatting" => self.viewing(params, features::formatting::format),
            "textDocument/codeAction" => self.viewing(params, |view| {
                let only: Option<Vec<CodeActionKind>> = member(params, "/context/only")?;
                Ok(actions::offer(view, member(params, "/range")?, only.as_deref()))
            }),
            "textDocument/semanticTokens/full" | "textDocument/semanticTokens/range" => {
                self.viewing(params, |view| Ok(highlighting::tokens(view, member(params, "/range")?)))
            }
            "textDocument/codeLens" => self.viewing(params, |view| Ok(actions::lenses(view))),
            _ => Err(Refusal::new(ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
        }
    }

    /// The answer about a document that is not open is null.
    fn viewing<T: Serialize>(
        &self,
        params: &Value,
        answer: impl FnOnce(&View<'_>) -> Result<T, Refusal>,
    ) -> Result<Value, Refusal> {
        let view = self.document(params)?.and_then(|document| View::new(&self.workspace, document));
        Ok(serde_json::to_value(view.map(|view| answer(&view)).transpose()?)?)
    }

    fn document(&self, params: &Value) -> Result<Option<&Document>, Refusal> {
        Ok(self.workspace.buffers.named(&member::<String>(params, "/textDocument/uri")?))
    }

    fn hint(&mut self, id: &RequestId, params: &Value) -> Result<Option<Value>, Refusal> {
        let range: Range = member(params, "/range")?;
        let Some(document) = self.document(params)?.cloned() else { return Ok(Some(Value::Null)) };
        let Some(view) = View::new(&self.workspace, &document).filter(testing::has_tests) else {
            return Ok(Some(json!([])));
        };
        let (buffers, group) = (self.workspace.buffers.clone(), view.group.id);
        self.defer(id, Some(group), move |cancel| {
            Ok(Reply { result: json!(testing::hints(&document, &buffers, range, cancel)), message: None })
        });
        Ok(None)
    }

    /// Both commands take a document's URI, and `policyc.test` then a block's name. Without one, they are about all.
    fn execute(&mut self, id: &RequestId, params: Value) -> Result<Option<Value>, Refusal> {
        let ExecuteCommandParams { command, arguments, .. } = from_value(params)?;
        let argument = |index: usize| from_value::<Option<String>>(arguments.get(index).cloned().unwrap_or_default());
        let documents: Vec<_> = match argument(0)? {
            Some(uri) => self.workspace.buffers.named(&uri::mended(&uri)).into_iter().cloned().collect(),
            None => self.workspace.buffers.all().cloned().collect(),
        };
        match (command.as_str(), documents.as_slice()) {
            (TEST | PROVE, []) => return Err(Refusal::failed("open the policy first")),
            (TEST, _) => {
                let (buffers, name) = (self.workspace.buffers.clone(), argument(1)?);
                self.defer(id, None, move |cancel| {
                    let (has_passed, report) = testing::run(&documents, &buffers, name.as_deref(), cancel);
                    Ok(concluded(has_passed, report))
                });
            }
            (PROVE, [first, others @ ..]) => {
                let group = self.workspace.group_of(&first.id);
                let group = group.filter(|group| others.iter().all(|other| group.inputs.contains(&other.id)));
                let group = group.ok_or_else(|| Refusal::failed("several policies are open; name one by its URI"))?;
                let (group, is_proved) = (group.id, group.is_proved);
                if is_proved {
                    self.reply(id.clone(), self.outcome_of_proofs(group));
                } else {
                    self.prove(group);
                    self.proofs.add_waiting(group, id.clone());
                }
            }
            _ => return Err(Refusal::new(ErrorCode::InvalidParams, format!("there is no command `{command}`"))),
        }
        Ok(None)
    }

    pub(super) fn outcome_of_proofs(&self, id: GroupId) -> Result<Reply, Refusal> {
        let group = self.workspace.groups.iter().find(|group| group.id == id && group.is_proved);
        let (has_passed, report) = testing::proved(group.ok_or_else(|| Refusal::failed("the proofs did not end"))?);
        Ok(concluded(has_passed, report))
    }

    fn defer(
        &mut self,
        id: &RequestId,
        group: Option<GroupId>,
        job: impl FnOnce(&Cancel) -> Result<Reply, Refusal> + Send + 'static,
    ) {
        let (events, request) = (self.events.clone(), id.clone());
        let job = self.tests.run(job, move |reply| drop(events.send(Event::Answered(request, reply))));
        self.pending.insert(id.clone(), Pending { _job: job, group });
    }
}

fn concluded(has_passed: bool, report: String) -> Reply {
    let kind = if has_passed { MessageType::INFO } else { MessageType::ERROR };
    Reply { result: json!({"passed": has_passed}), message: Some((kind, report)) }
}
