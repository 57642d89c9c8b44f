// Starts `policyc lsp` for policy files. All that knows the language is in the server.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;
/** Restarts wait for each other, so that two servers never run at once. */
let restarted = Promise.resolve();

/** @param {vscode.ExtensionContext} context */
function activate(context) {
  const outputChannel = vscode.window.createOutputChannel("policyc", { log: true });
  const restart = () => (restarted = restarted.then(stop).then(() => start(context, outputChannel)));
  context.subscriptions.push(
    outputChannel,
    vscode.commands.registerCommand("policyc.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("policyc.path") && restart()),
  );
  return restart();
}

/**
 * @param {vscode.ExtensionContext} context
 * @param {vscode.LogOutputChannel} outputChannel
 */
async function start(context, outputChannel) {
  const command = vscode.workspace.getConfiguration("policyc").get("path", "") || "policyc";
  // Windows looks for a program in the working folder first, so that must not be the project.
  const server = { command, args: ["lsp"], options: { cwd: context.extensionPath } };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "policyc" }));
  client = new LanguageClient("policyc", server, { documentSelector, outputChannel });
  try {
    await client.start();
  } catch (error) {
    vscode.window.showErrorMessage(`Cannot start "${command} lsp": ${error}. Install policyc, or set policyc.path.`);
  }
}

async function stop() {
  const stopping = client;
  client = undefined;
  // A server that failed to start, or does not answer, must not keep the next one from starting.
  await stopping?.dispose().catch(() => {});
}

module.exports = { activate, deactivate: stop };
