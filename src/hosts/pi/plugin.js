// Pi blocks a call whose handler throws, but sends the original result if that one's handler does.

import { Client, failure, textBlock, withoutTexts } from "../plugin/client.js";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */
/** @typedef {import("@earendil-works/pi-coding-agent").ToolResultEvent} ResultEvent */

/**
 * @param {import("@earendil-works/pi-coding-agent").ToolCallEvent | ResultEvent} event
 * @param {Context} context
 */
function callOf({ toolName, input, toolCallId, parentToolCallId }, context) {
  const [session, isNested] = [context.sessionManager.getSessionId(), parentToolCallId !== undefined];
  return { tool: toolName, input, id: parentToolCallId ?? toolCallId, isNested, session, cwd: context.cwd };
}

/**
 * @param {Client} client
 * @param {ResultEvent} event
 * @param {Context} context
 */
async function review(client, event, context) {
  const call = callOf(event, context);
  // Only a script reads `structuredContent`. An MCP tool has the server's whole result there.
  const isMcp = event.toolName.startsWith("mcp__");
  const sent = /** @type {import("../plugin/client.js").Result | undefined} */ (event.structuredContent);
  const content = isMcp && call.isNested && sent?.content ? sent.content : event.content;
  const structuredContent = isMcp ? sent?.structuredContent : call.isNested ? event.structuredContent : undefined;
  const { changed, notes } = await client.after(call, { content, structuredContent }, !event.isError);
  if (!changed) {
    return notes.length ? { content: [...event.content, ...notes], structuredContent: sent } : undefined;
  }
  const isError = changed.isError ?? event.isError;
  return {
    content: [...changed.content.filter((block) => ["text", "image"].includes(block.type)), ...notes],
    structuredContent: isMcp ? { ...changed, isError } : changed.structuredContent,
    details: withoutTexts(event.details),
    isError,
  };
}

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function (pi) {
  const client = new Client();

  pi.on("tool_call", async (event, context) => {
    if (!client.takes(event)) return undefined;
    const shown = `${event.toolName} ${JSON.stringify(event.input)}`;
    const ask = (/** @type {string} */ question) => context.ui.confirm("Run this call?", `${question}\n\n${shown}`);
    const reason = await client.before(event, callOf(event, context), context.hasUI ? ask : undefined);
    return reason === undefined ? undefined : { block: true, reason };
  });

  pi.on("tool_result", async (event, context) => {
    if (!client.takes(event)) return undefined;
    const patch = await review(client, event, context).catch((cause) => ({
      content: [textBlock(failure("after", cause))],
      details: {},
      isError: true,
    }));
    return /** @type {Partial<ResultEvent> | undefined} */ (patch);
  });
}
