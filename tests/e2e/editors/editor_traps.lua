-- Opens files in stock Neovim, asks, types in each, accepts everything and saves.
-- The arguments are the deepcode binary and a JSON object of the keys to type in each file.

---@type table<string, string>
local keys = vim.json.decode(arg[2])
local ended = false
vim.o.fixendofline = false

local id = assert(vim.lsp.start({
  cmd = { arg[1], 'lsp' },
  root_dir = vim.fn.getcwd(),
  handlers = {
    ['$/progress'] = function(_, progress)
      ended = ended or progress.value.kind == 'end'
    end,
  },
}, { attach = false }))
local client = assert(vim.lsp.get_client_by_id(id))
assert(vim.wait(50000, function()
  return client.initialized == true
end, 10))

---@param command string
---@param arguments string[]
local function execute(command, arguments)
  local params = { command = command, arguments = arguments }
  local response = assert(client:request_sync('workspace/executeCommand', params, 50000))
  assert(not response.err, vim.inspect(response.err))
end

for file in pairs(keys) do
  vim.cmd.edit(file)
  vim.lsp.buf_attach_client(0, id)
end
execute('deepcode.ask', { 'Go' })
assert(vim.wait(50000, function()
  return ended
end, 10))

for file, typed in pairs(keys) do
  vim.cmd.buffer(vim.fn.bufnr('^' .. file))
  vim.cmd('normal! ' .. typed .. '\27')
  -- A request sends the changes that Neovim holds back.
  client:request_sync('textDocument/hover', vim.lsp.util.make_position_params(0, 'utf-8'), 50000, 0)
end
execute('deepcode.accept', {})
vim.cmd.wall()
io.stdout:write('reached the end\n')
