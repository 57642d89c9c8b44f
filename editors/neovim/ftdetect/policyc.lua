vim.filetype.add({ extension = { policy = "policyc" } })
