//! Vendors' own rules: what their services refuse, and what they add to a reply.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::reply::{Part, Step};
use super::{Provider, Reply, Request, fresh_id, is_of_a_turn};
use crate::{fake_token, items, string};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vendor {
    DeepSeek,
    Anthropic,
    OpenAi,
    Gemini,
    Mistral,
}

impl Vendor {
    pub const ALL: [Self; 5] =
        [Self::DeepSeek, Self::Anthropic, Self::OpenAi, Self::Gemini, Self::Mistral];

    /// The name of its template.
    pub fn template(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Provider {
    /// As [`Provider::start`], and fails the test for a request that `vendor` would refuse.
    pub fn strict(vendor: Vendor, script: impl IntoIterator<Item = Reply>) -> Self {
        let mut respond = super::scripted(script);
        let mut by_model = HashMap::<String, Issued>::new();
        Self::serve(Box::new(move |request| {
            if request.path.ends_with("/models") {
                return Ok(Reply::http(200, r#"{"data": []}"#));
            }
            let issued = by_model.entry(string(&request.body["model"]).into()).or_default();
            let messages = items(&request.body["messages"]);
            match vendor {
                Vendor::DeepSeek => deepseek(request, issued),
                Vendor::Anthropic => anthropic(request, issued),
                Vendor::OpenAi => openai(request, issued),
                Vendor::Gemini => gemini(messages, issued),
                Vendor::Mistral => mistral(request, issued),
            }
            .and_then(|()| tools(&request.body))
            .map_err(|rule| format!("{vendor:?} refuses this: {rule}"))?;
            // A client cannot know which accounts enforce this, so it is an answer and no fault.
            if vendor == Vendor::Anthropic && !is_bound(&request.body) {
                return Ok(Reply::error(400, "The block is bound to a different conversation."));
            }
            Ok(dress(vendor, respond(request)?, request, issued))
        }))
    }
}

/// For the first call of each reply, by id: the reasoning that came with it.
type Issued = HashMap<String, String>;

/// Looks like an access token, so that masking would spoil it.
pub(super) fn sign(seal: &str, text: &str) -> String {
    format!("{:x}/{}", hash(text), fake_token(hash((seal, text))))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn dress(vendor: Vendor, mut reply: Reply, request: &Request, issued: &mut Issued) -> Reply {
    let mut reasoning = String::new();
    let mut first_call = None;
    for (index, part) in reply.parts.iter_mut().enumerate() {
        match part {
            Part::Reasoning(text) => {
                reasoning.push_str(text);
                if vendor == Vendor::Mistral {
                    let thought =
                        json!({"type": "thinking", "thinking": [{"type": "text", "text": text}]});
                    let chunk = json!({"choices": [{"delta": {"content": [thought]}}]});
                    *part = Part::Wire(Step::Send(format!("data: {chunk}\n\n")));
                }
            }
            Part::Call { id, .. } => {
                let id = id.get_or_insert_with(|| match vendor {
                    Vendor::Mistral => format!("{:m>9}", fresh_id("").replace('_', "")),
                    _ => fresh_id("call"),
                });
                first_call.get_or_insert((index, id.clone()));
            }
            _ => {}
        }
    }
    if vendor == Vendor::Anthropic {
        reply.seal = prefix(&request.body, items(&request.body["messages"]).len());
    }
    let Some((index, id)) = first_call else { return reply };
    if vendor == Vendor::Gemini {
        let call = json!({"extra_content": {"google": {"thought_signature": sign("", &id)}}});
        let chunk = json!({"choices": [{"delta": {"tool_calls": [call]}}]});
        reply.parts.insert(index + 1, Part::Wire(Step::Send(format!("data: {chunk}\n\n"))));
        reply.finish_reason.get_or_insert("stop".into());
    }
    issued.insert(id, reasoning);
    reply
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

fn only_fields(object: &Value, known: &str) -> Result<(), String> {
    let mut names = object.as_object().into_iter().flat_map(|fields| fields.keys());
    let unknown = names.find(|name| !known.split(' ').any(|known| known == *name));
    unknown.map_or(Ok(()), |name| Err(format!("the field {name}")))
}

fn all_differ<'a>(mut ids: impl Iterator<Item = &'a Value>) -> bool {
    let mut seen = HashSet::new();
    ids.all(|id| seen.insert(string(id)))
}

fn assistants(messages: &[Value]) -> impl Iterator<Item = &Value> {
    messages.iter().filter(|message| message["role"] == "assistant")
}

/// What one vendor or another demands of tools. A session may move to any, so all hold for all.
fn tools(body: &Value) -> Result<(), String> {
    items(&body["tools"]).iter().try_for_each(|tool| {
        let tool = tool.get("function").unwrap_or(tool);
        let root = tool.get("parameters").unwrap_or(&tool["input_schema"]);
        require(is_name(string(&tool["name"]), "_-"), "a tool's name")?;
        require(root["type"] == "object" && root["properties"].is_object(), "a schema's root")?;
        schema(root)
    })
}

fn schema(node: &Value) -> Result<(), String> {
    if node["type"] == "array" {
        require(node["items"].is_object(), "an array's schema without items")?;
        schema(&node["items"])?;
    }
    node["properties"].as_object().into_iter().flatten().try_for_each(|(name, property)| {
        require(is_name(name, "_-."), "a property's name")?;
        schema(property)
    })
}

fn is_name(name: &str, signs: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}

fn deepseek(request: &Request, issued: &Issued) -> Result<(), String> {
    let body = &request.body;
    require(body["max_completion_tokens"].is_null(), "the cap is max_tokens")?;
    if !is_of_a_turn(request) || body["thinking"]["type"] == "disabled" {
        return Ok(());
    }
    assistants(items(&body["messages"])).try_for_each(|message| {
        let (replayed, own) = (
            message["reasoning_content"].as_str(),
            issued.get(string(&message["tool_calls"][0]["id"])),
        );
        // Secrets in it may be masked, which leaves its lines and its start.
        let is_whole = |own: &String| {
            replayed.is_some_and(|text| {
                text.lines().count() == own.lines().count() && text.get(..5) == own.get(..5)
            })
        };
        require(
            replayed.is_some() && own.is_none_or(is_whole),
            "reasoning_content must be passed back",
        )
    })
}

fn gemini(messages: &[Value], issued: &Issued) -> Result<(), String> {
    assistants(messages).try_for_each(|message| {
        only_fields(message, "role content tool_calls")?;
        let Some(call) = items(&message["tool_calls"]).first() else { return Ok(()) };
        let (id, signature) =
            (string(&call["id"]), &call["extra_content"]["google"]["thought_signature"]);
        let is_own = issued.keys().any(|id| *signature == sign("", id));
        let is_foreign =
            !issued.contains_key(id) && signature == "skip_thought_signature_validator";
        require(is_own || is_foreign, "a call's thought signature is missing or changed")
    })
}

fn mistral(request: &Request, issued: &Issued) -> Result<(), String> {
    only_fields(
        &request.body,
        "model stream messages tools max_tokens reasoning_effort prompt_cache_key",
    )?;
    let messages = items(&request.body["messages"]);
    let follows_tool = |pair: &[Value]| pair[0]["role"] == "tool" && pair[1]["role"] == "user";
    require(!messages.windows(2).any(follows_tool), "a user message after a tool message")?;
    assistants(messages).try_for_each(|message| {
        only_fields(message, "role content tool_calls")?;
        let calls = items(&message["tool_calls"]);
        require(!calls.is_empty() || message["content"] != "", "an empty assistant message")?;
        let thought = issued.get(string(&message["tool_calls"][0]["id"]));
        require(
            thought.is_none_or(String::is_empty) || message["content"][0]["type"] == "thinking",
            "thinking must be passed back",
        )?;
        calls.iter().try_for_each(|call| {
            only_fields(call, "id type function")?;
            let id = string(&call["id"]);
            require(
                id.len() == 9 && id.bytes().all(|c| c.is_ascii_alphanumeric()),
                "ids are nine letters or digits",
            )
        })
    })
}

fn anthropic(request: &Request, issued: &Issued) -> Result<(), String> {
    let body = &request.body;
    require(request.path.ends_with("/v1/messages"), "the path")?;
    require(
        ["anthropic-version", "x-api-key"].iter().all(|name| request.header(name).is_some()),
        "a missing header",
    )?;
    only_fields(
        body,
        "model stream max_tokens system messages tools thinking output_config cache_control",
    )?;
    let cap = body["max_tokens"].as_u64().ok_or("max_tokens is required")?;
    let budget = body["thinking"]["budget_tokens"].as_u64();
    require(budget.is_none_or(|budget| (1024..cap).contains(&budget)), "the thinking budget")?;
    require(request.text().matches("\"cache_control\":").count() <= 4, "over four cache markers")?;
    require(body["tools"][0]["parameters"].is_null(), "a schema is called input_schema")?;

    let messages = items(&body["messages"]);
    for message in messages {
        only_fields(message, "role content")?;
        require(message["role"] == "user" || message["role"] == "assistant", "the role")?;
        require(!items(&message["content"]).is_empty(), "an empty message")?;
    }
    let blocks = || messages.iter().flat_map(|message| items(&message["content"]));
    let calls = || blocks().filter(|block| block["type"] == "tool_use");
    require(all_differ(calls().map(|call| &call["id"])), "tool_use ids must be unique")?;
    for block in blocks().chain(blocks().flat_map(|result| items(&result["content"]))) {
        match string(&block["type"]) {
            "text" => require(!string(&block["text"]).trim().is_empty(), "an empty text block"),
            "thinking" => {
                let own = format!("{:x}/", hash(string(&block["thinking"])));
                require(
                    string(&block["signature"]).starts_with(&own),
                    "changed or foreign thinking",
                )
            }
            "tool_use" => {
                let is_valid = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
                require(
                    block["input"].is_object() && string(&block["id"]).chars().all(is_valid),
                    "a tool_use's id or input",
                )
            }
            kind => require(["tool_result", "image"].contains(&kind), "an unknown block"),
        }?;
    }
    // With a budget, the reply whose calls are being answered must keep its thinking.
    let open = items(&messages[messages.len().saturating_sub(2)]["content"]);
    let had_thinking = open
        .iter()
        .any(|call| issued.get(string(&call["id"])).is_some_and(|text| !text.is_empty()));
    require(
        budget.is_none() || !had_thinking || open[0]["type"] == "thinking",
        "thinking must be passed back",
    )
}

/// Whether all that came before each thinking block is as it was.
fn is_bound(body: &Value) -> bool {
    items(&body["messages"]).iter().enumerate().all(|(index, message)| {
        let mut thoughts =
            items(&message["content"]).iter().filter(|block| block["type"] == "thinking");
        thoughts.all(|block| {
            block["signature"] == sign(&prefix(body, index), string(&block["thinking"]))
        })
    })
}

fn prefix(body: &Value, messages: usize) -> String {
    json!([body["system"], body["tools"], items(&body["messages"])[..messages]]).to_string()
}

fn openai(request: &Request, issued: &Issued) -> Result<(), String> {
    let body = &request.body;
    require(
        request.path.ends_with("/responses") && body["store"] == false,
        "only Responses, unstored",
    )?;
    only_fields(
        body,
        "model stream store instructions input tools reasoning include max_output_tokens prompt_cache_key",
    )?;
    let is_flat = |tool: &Value| tool["name"].is_string() && tool["strict"] == false;
    require(items(&body["tools"]).iter().all(is_flat), "a tool that is nested or strict")?;

    let input = items(&body["input"]);
    let calls = input.iter().filter(|item| item["type"] == "function_call");
    require(all_differ(calls.map(|call| &call["call_id"])), "a repeated call_id")?;
    for (index, item) in input.iter().enumerate() {
        let is_output =
            |item: &Value| item["type"] == "function_call" || item["role"] == "assistant";
        if item["type"] == "reasoning" {
            let sealed = sign("", string(&item["summary"][0]["text"]));
            require(
                item["id"].is_string() && item["encrypted_content"] == sealed,
                "a reasoning item that is not found",
            )?;
            require(
                input.get(index + 1).is_some_and(is_output),
                "reasoning without its following item",
            )?;
        } else if issued.get(string(&item["call_id"])).is_some_and(|text| !text.is_empty())
            && is_output(item)
        {
            let before = input[..index].iter().rfind(|item| !is_output(item));
            require(
                before.is_some_and(|item| item["type"] == "reasoning"),
                "a call without its reasoning",
            )?;
        }
        let kind = if item["role"] == "assistant" { "output_" } else { "input_" };
        require(
            items(&item["content"]).iter().all(|part| string(&part["type"]).starts_with(kind)),
            "a part's type",
        )?;
    }
    Ok(())
}
