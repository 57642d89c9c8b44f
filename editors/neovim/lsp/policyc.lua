return {
  cmd = { "policyc", "lsp" },
  filetypes = { "policyc" },
  root_markers = { ".git" },
  -- Neovim shows neither the verdicts of test steps nor the lenses unless it is told to.
  on_attach = function(_, buffer)
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    vim.lsp.codelens.enable(true, { bufnr = buffer })
  end,
}
