-- Edits policies in Neovim with the set-up of editors/neovim, and checks what a user would see in the buffers.

vim.lsp.enable("policyc")

local function equal(actual, expected)
  assert(vim.deep_equal(actual, expected), ("expected %s, got %s"):format(vim.inspect(expected), vim.inspect(actual)))
end

-- The limit only ends a test that would otherwise hang.
local function eventually(read, expected)
  vim.wait(60000, function() return vim.deep_equal(read(), expected) end, 20)
  equal(read(), expected)
end

local function lines(buffer)
  return vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, true)
end

local function edit(file)
  vim.cmd.edit(vim.fn.fnameescape(file))
  eventually(function() return #vim.lsp.get_clients({ bufnr = 0 }) end, 1)
  return vim.api.nvim_get_current_buf()
end

-- Writes the files into a new project, whose name needs escaping in a URI, and opens main.policy.
local function open(files)
  local folder = vim.fn.tempname() .. " é#"
  vim.fn.mkdir(folder .. "/.git", "p")
  for name, text in pairs(files) do
    vim.fn.writefile(text, folder .. "/" .. name)
  end
  return edit(folder .. "/main.policy"), folder
end

local function go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text, "cW") > 0, "no " .. text)
end

local function ask(method, more)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local params = vim.tbl_extend("force", vim.lsp.util.make_position_params(0, client.offset_encoding), more or {})
  local answer = assert(client:request_sync(method, params, 60000, vim.api.nvim_get_current_buf()))
  equal(answer.err, nil)
  return answer.result
end

-- The text that each diagnostic underlines.
local function underlined(buffer)
  return function()
    return vim.tbl_map(function(it)
      return table.concat(vim.api.nvim_buf_get_text(buffer, it.lnum, it.col, it.end_lnum, it.end_col, {}), "\n")
    end, vim.diagnostic.get(buffer))
  end
end

local function completions(typed)
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { typed })
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local result = ask("textDocument/completion", {
    position = { line = 0, character = vim.str_utfindex(typed, client.offset_encoding) },
  })
  return vim.tbl_map(function(item) return item.label end, result.items or result)
end

local tests = {}

function tests.diagnostics_follow_typing()
  local buffer = open({ ["main.policy"] = { 'when cmd contains "😀é" and program == "git" then block', "inspect code" } })
  vim.cmd("substitute/program/progrm/")
  eventually(underlined(buffer), { "progrm" })
  vim.cmd("substitute/progrm/program/")
  eventually(underlined(buffer), {})
end

function tests.an_unsaved_edit_reaches_the_file_that_uses_it()
  local main, folder = open({
    ["main.policy"] = { 'use "lists.policy"', "when program in deployers then block" },
    ["lists.policy"] = { 'let deployers = ["helm"]' },
  })
  edit(folder .. "/lists.policy")
  vim.cmd("substitute/deployers/others/")
  eventually(underlined(main), { "deployers" })
end

function tests.a_proof_arrives()
  local buffer = open({ ["main.policy"] = { 'when program == "git" and program == "rm" then block', "inspect code" } })
  eventually(function() return vim.tbl_map(function(it) return it.code end, vim.diagnostic.get(buffer)) end, { "never-matches" })
end

function tests.completion_in_an_unfinished_rule()
  open({ ["main.policy"] = {} })
  for typed, wanted in pairs({
    ["when subc"] = "subcommand",
    ['when program == "kube'] = "kubectl",
    ['when program == "git" and subcommand == "pu'] = "push",
    ['when program == "git" and subcommand == "push" and flags has "--fo'] = "--force",
  }) do
    local found = completions(typed)
    assert(vim.list_contains(found, wanted), ("%s is not in %s"):format(wanted, vim.inspect(found)))
  end
end

function tests.hover()
  open({ ["main.policy"] = { 'when fed_by has "curl" then block' } })
  go_to("fed_by")
  local text = ask("textDocument/hover").contents.value
  assert(text:find("whose output reaches the command", 1, true), text)
end

function tests.definition_references_and_rename_across_files()
  local main = open({
    ["main.policy"] = { 'use "lists.policy"', "when program in deployers then block" },
    ["lists.policy"] = { 'let deployers = ["helm"]' },
  })
  go_to("deployers")
  equal(#ask("textDocument/references", { context = { includeDeclaration = true } }), 2)
  vim.lsp.buf.definition()
  eventually(function() return vim.fn.expand("%:t") .. ":" .. vim.fn.expand("<cword>") end, "lists.policy:deployers")
  eventually(function() return #vim.lsp.get_clients({ bufnr = 0 }) end, 1)
  vim.lsp.buf.rename("release-tools")
  eventually(lines, { 'let release-tools = ["helm"]' })
  equal(lines(main)[2], "when program in release-tools then block")
end

function tests.symbols()
  open({ ["main.policy"] = { 'let tools = ["helm"]', "rule deploy: when program in tools then block" } })
  equal(vim.tbl_map(function(it) return it.name end, ask("textDocument/documentSymbol")), { "tools", "deploy" })
end

function tests.formatting_keeps_windows_line_ends()
  open({ ["main.policy"] = { '# é\r', 'when   program=="git"   then block\r' } })
  vim.lsp.buf.format({ timeout_ms = 60000 })
  equal(lines(), { "# é", 'when program == "git" then block' })
  equal(vim.bo.fileformat, "dos")
end

function tests.a_quick_fix_mends_a_dead_rule()
  local buffer = open({ ["main.policy"] = { 'when program == "npm" and subcommand == "i" then block', "inspect code" } })
  eventually(function() return #vim.diagnostic.get(buffer) end, 1)
  local found = vim.diagnostic.get(buffer)[1]
  vim.fn.cursor(found.lnum + 1, found.col + 1)
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
  eventually(lines, { 'when program == "npm" and subcommand == "install" then block', "inspect code" })
end

function tests.highlighting()
  open({ ["main.policy"] = { 'when cmd contains "😀" then block # why' } })
  for text, kind in pairs({ when = "keyword", ['"😀'] = "string", ["then"] = "keyword", why = "comment" }) do
    go_to(text)
    eventually(function() return vim.tbl_get(vim.lsp.semantic_tokens.get_at_pos() or {}, 1, "type") end, kind)
  end
end

local tested = {
  'rule no-reboot: when program == "reboot" then block',
  'test "reboots" {',
  '  terminal "sudo reboot" => block',
  '  terminal "ls" => block',
  "}",
}

function tests.each_step_has_its_verdict()
  local buffer = open({ ["main.policy"] = tested })
  eventually(function()
    local verdicts = {}
    for _, it in ipairs(vim.lsp.inlay_hint.get({ bufnr = buffer })) do
      verdicts[tostring(it.inlay_hint.position.line + 1)] = it.inlay_hint.label:match("block") or it.inlay_hint.label:match("allow")
    end
    return verdicts
  end, { ["3"] = "block", ["4"] = "allow" })
end

function tests.the_lens_runs_its_block()
  local buffer = open({ ["main.policy"] = tested })
  eventually(function() return #vim.lsp.codelens.get({ bufnr = buffer }) end, 1)
  local message
  vim.lsp.handlers["window/showMessage"] = function(_, shown) message = shown.message end
  go_to("reboots")
  vim.lsp.codelens.run()
  eventually(function() return message ~= nil end, true)
  assert(message:find("reboots") and message:find("allow"), message)
end

local failures = 0
for name, test in vim.spairs(tests) do
  local passed, failure = xpcall(test, debug.traceback)
  io.write(passed and "ok " or "FAILED ", name, "\n", passed and "" or failure .. "\n")
  failures = failures + (passed and 0 or 1)
end
os.exit(failures == 0 and 0 or 1, true)
