--- Follows one session of the server, and hands its events to the views.
local server = require('deepcode.server')
local state = require('deepcode.state')
local ui = require('deepcode.ui')

local M = {}

--- Those that users can act on, as `User Deepcode…` autocommands.
local ANNOUNCED = {
  turnStarted = 'DeepcodeTurnStarted',
  turnEnded = 'DeepcodeTurnEnded',
  permissionRequested = 'DeepcodePermissionRequested',
  toolEnded = 'DeepcodeToolEnded',
}

--- What a history that is being fetched may hold as well, and which cannot be drawn twice.
local APPENDING = { 'userMessage', 'textDelta', 'reasoningDelta', 'toolStarted', 'sessionSwitched' }

---@type string?
local id
--- The requests that wait for the first session.
---@type { send: function, fail: function }[]
local waiting = {}
--- Present while a history is fetched.
---@type deepcode.Event[]?
local held
---@type table<string, fun(event: deepcode.Event)>[]
local views = {}

--- Adds handlers by event type. `cleared` comes before another history is drawn.
---@param handlers table<string, fun(event: deepcode.Event)>
function M.subscribe(handlers)
  table.insert(views, handlers)
end

--- Hands an event to the views, also one of the plugin's own.
---@param event deepcode.Event|{ type: string }
function M.draw(event)
  for _, view in ipairs(views) do
    if view[event.type] then
      view[event.type](event --[[@as deepcode.Event]])
    end
  end
end

local function fetch_status()
  if id then
    -- Bad settings make this fail, and the next turn says so.
    M.request('session/status', {}, function(status)
      state.status = status
      state.changed()
    end, function() end)
  end
end

--- Sends a request about the session, and opens one first if there is none.
---@param method string
---@param params table
---@param on_result? fun(result: any)
---@param on_failure? fun(message: string)
function M.request(method, params, on_result, on_failure)
  local function send()
    server.request(method, vim.tbl_extend('keep', params, { sessionId = id }), on_result, on_failure)
  end
  if id then
    return send()
  end
  table.insert(waiting, { send = send, fail = on_failure or ui.warn })
  if #waiting > 1 then
    return
  end
  local function release(how, message)
    local all = waiting
    waiting = {}
    for _, request in ipairs(all) do
      request[how](message)
    end
  end
  server.request('session/new', {}, function(result)
    id = result.sessionId
    release('send')
    fetch_status()
  end, function(message)
    release('fail', message)
  end)
end

---@param message string
local function warn_in_chat(message)
  M.draw({ type = 'notice', level = 'warning', text = message })
end

--- Starts the server and a session ahead of need.
function M.open()
  if not id then
    M.request('session/status', {}, nil, warn_in_chat)
  end
end

---@param text string
---@param attachments? deepcode.Attachment[]
---@param on_refusal? function
function M.send(text, attachments, on_refusal)
  M.draw({ type = 'sent' })
  M.request('turn/start', { text = text, attachments = attachments }, nil, function(message)
    warn_in_chat(message)
    if on_refusal then
      on_refusal()
    end
  end)
end

local function clear()
  state.reset()
  M.draw({ type = 'cleared' })
end

---@param event deepcode.Event
local function receive(event)
  if event.sessionId ~= id then
    return
  end
  if held then
    if not vim.list_contains(APPENDING, event.type) then
      table.insert(held, event)
    end
    return
  end
  local before = state.summary()
  if state.activity then
    state.activity = event.type == 'status' and event.text or 'working'
  end
  M.draw(event)
  if state.summary() ~= before then
    state.changed()
  end
  if ANNOUNCED[event.type] then
    vim.api.nvim_exec_autocmds('User', { pattern = ANNOUNCED[event.type], data = event, modeline = false })
  end
end

---@param event deepcode.Event
local function switch(event)
  held = {}
  local function release()
    local late = held or {}
    held = nil
    for _, it in ipairs(late) do
      it.sessionId = id or it.sessionId
      receive(it)
    end
    fetch_status()
  end
  server.request('session/resume', { sessionId = event.to }, function(result)
    if id ~= result.sessionId then
      M.request('session/close', {})
    end
    id = result.sessionId
    clear()
    for _, it in ipairs(result.events) do
      M.draw(it)
    end
    state.activity = result.runningTurn and 'working'
    M.draw({ type = 'proposalsChanged' })
    release()
  end, function(message)
    ui.warn(message)
    release()
  end)
end

---@param event deepcode.Event
local function drop_question(event)
  state.questions = vim.tbl_filter(function(it)
    return it.requestId ~= event.requestId
  end, state.questions)
end

M.subscribe({
  turnStarted = function()
    state.activity = 'working'
  end,
  turnEnded = function()
    state.activity = nil
  end,
  permissionRequested = function(event)
    drop_question(event)
    table.insert(state.questions, event)
  end,
  permissionResolved = drop_question,
  planningChanged = function(event)
    state.is_planning = event.planning
    fetch_status()
  end,
  -- A goal's turn may last an hour.
  context = fetch_status,
  checklistChanged = function(event)
    state.steps = event.steps
  end,
  goalChanged = function(event)
    state.goal = event.goal
  end,
  backgroundChanged = function(event)
    state.background = event.commands
  end,
  sessionSwitched = switch,
})

vim.api.nvim_create_autocmd('User', { group = ui.group, pattern = 'DeepcodeTurnEnded', callback = fetch_status })

server.listener = {
  event = receive,
  ask = M.send,
  exit = function()
    local was_open = id ~= nil
    id, held, state.dictation = nil, nil, nil
    clear()
    if was_open then
      M.draw({ type = 'notice', level = 'info', text = 'The server has stopped. /resume goes on with a session.' })
    end
    state.changed()
  end,
}

return M
