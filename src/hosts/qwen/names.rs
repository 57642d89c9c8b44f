//! The hash that Qwen Code appends to an MCP tool's name.
//!
//! If a name is too long or has a character such as `.`, Qwen Code puts `_` for each such character and
//! appends a hash of the original. A tool's own name can end like a hash too, as in `_100rows`. So the
//! likely originals are hashed, to see whether one of them gives that ending.

use crate::model::hosts::profile::mcp_name;

const MAX_NAME: usize = 63;
/// What an `_` is likely to stand for.
const ORIGINALS: &[u8] = b"_. /:";
/// There are five times as many originals with each.
const MAX_UNDERSCORES: usize = 7;

/// The portable name, if Qwen Code may have appended a hash to this one.
pub(super) fn without_hash(name: &str) -> Option<String> {
    let (start, ending) = name.rsplit_once('_')?;
    let is_shaped = ending.len() == 7 && ending.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'z'));
    let hash = u32::from_str_radix(ending, 36).ok().filter(|_| is_shaped)?;
    let (server, tool) = start.strip_prefix("mcp__")?.split_once("__").unwrap_or((start, ""));
    let portable = mcp_name::underscored(start);
    let open = mcp_name::cut(&portable);
    if name.len() >= MAX_NAME || server.matches('_').count() + tool.matches('_').count() > MAX_UNDERSCORES {
        return Some(open);
    }
    if hashes(server, tool).contains(&hash) {
        return Some(portable);
    }
    // MCP allows no other characters in a tool's name, but people name a server as they like.
    server.contains('_').then_some(open)
}

/// FNV-1a of each likely original.
fn hashes(server: &str, tool: &str) -> Vec<u32> {
    let mut hashes = vec![0x811c_9dc5_u32];
    for (part, is_qwens) in [("mcp__", true), (server, false), ("__", true), (tool, false)] {
        for byte in part.as_bytes() {
            let originals = if *byte == b'_' && !is_qwens { ORIGINALS } else { std::slice::from_ref(byte) };
            let next = |hash: u32| originals.iter().map(move |it| (hash ^ u32::from(*it)).wrapping_mul(0x0100_0193));
            hashes = hashes.into_iter().flat_map(next).collect();
        }
    }
    hashes
}
