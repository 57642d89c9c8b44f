//! Hermes' tools beyond its terminal, file and web tools.

use serde_json::Value;

use super::{Equivalents, Given, Variable, browser, items, joined, path_word};

pub(super) fn find(tool: &str, args: Given<'_>, variable: Variable<'_>, found: &mut Equivalents) -> Option<()> {
    let in_home = |folder: &str| {
        let home = variable("HERMES_HOME").filter(|home| !home.trim().is_empty());
        format!("{}/{folder}", home.as_deref().map_or("~/.hermes", str::trim))
    };
    match tool {
        "text_to_speech" => found.partly().write(args.text("output_path")?, None),
        "skill_manage" => skill(args, &in_home("skills"), found)?,
        "cronjob" => {
            let script = args.text("script").map(str::trim).filter(|script| !script.is_empty())?;
            let is_shell = [".sh", ".bash"].iter().any(|suffix| script.to_lowercase().ends_with(suffix));
            let interpreter = if is_shell { "bash" } else { "python3" };
            found.partly().script(&format!("{interpreter} {}", path_word(&joined(&in_home("scripts"), script))));
            found.sharing(&["workdir"]);
        }
        "browser_cdp" => browser::devtools(args, found.partly())?,
        "browser_console" => found.partly().code(args.text("expression")?),
        "vision_analyze" => found.load(args.text("image_url")?),
        "video_analyze" => found.load(args.text("video_url")?),
        "image_generate" | "video_generate" | "xai_video_edit" | "xai_video_extend" => {
            let sources = ["image_url", "reference_image_urls", "video_url"].map(|name| args.texts(name));
            sources.iter().flatten().for_each(|source| found.partly().load(source));
        }
        "x_search" => found.search(args.text("query")?),
        "kanban_attach_url" | "meet_join" => found.partly().fetch(args.text("url")?),
        // The gateway uploads these.
        "kanban_complete" => {
            let metadata = args.object("metadata");
            let files = [args, Given(&metadata)].map(|holder| holder.texts("artifacts"));
            files.iter().flatten().for_each(|path| found.partly().read(path.trim()));
        }
        "yb_send_dm" => {
            let files = items(args.get("media_files"));
            let paths = files.iter().filter_map(|file| Given(file).text("path").or_else(|| file.as_str()));
            let mentions = args.text("message").unwrap_or_default().split("MEDIA:").skip(1);
            let mentioned =
                mentions.filter_map(|rest| Some(rest.split_whitespace().next()?.trim_matches(['"', '\'', '`'])));
            paths.chain(mentioned).for_each(|path| found.partly().read(path));
        }
        _ => {}
    }
    Some(())
}

/// Hermes finds an existing skill by searching. One that the call gives no category is taken to have none.
fn skill(args: Given<'_>, skills: &str, found: &mut Equivalents) -> Option<()> {
    let action = args.text("action")?;
    let category = args.text("category").filter(|_| action == "create").map(|it| format!("{}/", it.trim()));
    let folder = format!("{skills}/{}{}", category.unwrap_or_default(), args.text("name")?);
    let main = format!("{folder}/SKILL.md");
    let file = args.text("file_path").map_or_else(|| main.clone(), |path| joined(&folder, path));
    let text = |name| args.get(name).and_then(Value::as_str);
    match action {
        "create" | "edit" => found.write(&main, text("content")),
        "write_file" => found.write(&file, text("file_content")),
        "patch" => found.edit(&file, text("new_string")),
        "remove_file" => found.script(&format!("rm {}", path_word(&file))),
        "delete" => found.script(&format!("rm -r {}", path_word(&folder))),
        _ => {}
    }
    Some(())
}
