---@meta
--- The parts of protocol/schema.json that the plugin reads.

--- One of many shapes, told apart by `type`. Each field is there only for some.
---@class deepcode.Event
---@field type string
---@field sessionId string
---@field text string
---@field level string
---@field callId string
---@field tool string
---@field title string
---@field ok boolean
---@field summary string
---@field transcript string
---@field facts { uri: string?, transcript: string? }
---@field requestId string
---@field reason string
---@field choices deepcode.Choice[]
---@field document? string
---@field takesText? boolean
---@field planning boolean
---@field steps deepcode.Step[]
---@field goal? deepcode.Goal
---@field commands deepcode.BackgroundCommand[]
---@field to string
---@field error? string

---@class deepcode.Choice
---@field decision string
---@field label string

---@class deepcode.Step
---@field text string
---@field status 'pending'|'active'|'done'

---@class deepcode.Goal
---@field text string
---@field state 'active'|'paused'|'blocked'|'outOfBudget'|'complete'
---@field status string
---@field checks string[]
---@field actions { label: string, command: string }[]
---@field evidence? { text: string, diff: string }

---@class deepcode.BackgroundCommand
---@field id integer
---@field command string
---@field exitCode? integer

---@class deepcode.Proposal
---@field uri string
---@field kind 'change'|'create'|'delete'|'move'
---@field newUri? string
---@field hunks deepcode.Hunk[]

---@class deepcode.Hunk
---@field hunkId string
---@field range lsp.Range
---@field oldText string
---@field newText string
---@field conflicted boolean
---@field flag? string

---@class deepcode.Check
---@field passed boolean
---@field stale boolean
---@field text string

---@class deepcode.Attachment
---@field type 'file'|'problems'|'image'|'text'
---@field uri? string
---@field range? lsp.Range
---@field data? string
---@field label? string
---@field text? string

---@class deepcode.Suggestion
---@field text string
---@field detail string

---@class deepcode.SessionStatus
---@field options { value: string }[]
---@field usage { cost: number? }
---@field contextPercent integer
