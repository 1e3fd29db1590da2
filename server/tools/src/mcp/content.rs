//! Turns a server's answers into text and images.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use deepcode_model::Image;
use serde_json::Value;

#[derive(Default)]
pub struct Content {
    pub text: String,
    pub images: Vec<Image>,
}

impl Content {
    pub(super) fn of_call(result: &Value) -> Self {
        let mut content = Self::of(items(&result["content"]));
        // The text should be a copy of the data, but may be a summary. Beside an image, the data
        // is the image again, in base64.
        let data = &result["structuredContent"];
        let is_text = items(&result["content"]).all(|block| block["type"] == "text");
        if is_text && !data.is_null() && !repeats(&content.text, data) {
            content.text = format!("{}\n{data}", content.text).trim_start().into();
        }
        content
    }

    pub(super) fn of_prompt(result: &Value) -> Self {
        Self::of(items(&result["messages"]).map(|message| &message["content"]))
    }

    pub(super) fn of_resource(result: &Value) -> Self {
        Self::of(items(&result["contents"]))
    }

    fn of<'a>(blocks: impl Iterator<Item = &'a Value>) -> Self {
        let mut images = Vec::new();
        let texts = blocks.map(|block| {
            let block = block.get("resource").unwrap_or(block);
            let field = |name: &str| block[name].as_str();
            match (field("text"), field("data").or(field("blob"))) {
                (Some(text), _) => text.to_owned(),
                (_, Some(data)) => {
                    let bytes = BASE64_STANDARD.decode(data).unwrap_or_default();
                    let kind = field("mimeType").unwrap_or("binary");
                    match Image::new(&bytes) {
                        Ok(image) => {
                            images.push(image);
                            "[An image is attached.]".into()
                        }
                        Err(_) if kind.starts_with("text/") => {
                            String::from_utf8_lossy(&bytes).into()
                        }
                        Err(_) => format!("[{} bytes of {kind} are left out.]", bytes.len()),
                    }
                }
                // A link to a resource.
                _ => block.to_string(),
            }
        });
        Self { text: texts.collect::<Vec<_>>().join("\n"), images }
    }
}

/// Whether the text has all of the data's values, as JSON or in words of its own.
fn repeats(text: &str, data: &Value) -> bool {
    let is_copy = || serde_json::from_str::<Value>(text).is_ok_and(|it| it == *data);
    !text.is_empty() && (is_copy() || is_within(data, &words(text).collect()))
}

fn is_within(data: &Value, said: &HashSet<&str>) -> bool {
    match data {
        Value::Object(fields) => fields.values().all(|it| is_within(it, said)),
        Value::Array(all) => all.iter().all(|it| is_within(it, said)),
        Value::String(text) => words(text).all(|it| said.contains(it)),
        other => words(&other.to_string()).all(|it| said.contains(it)),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn structured_content_is_added_unless_the_text_repeats_it() {
        let cases = [
            ("", json!({ "ids": [] }), r#"{"ids":[]}"#),
            ("2 items", json!({ "ids": [7, 8] }), "2 items\n{\"ids\":[7,8]}"),
            (r#"{ "a": "x\ny" }"#, json!({ "a": "x\ny" }), r#"{ "a": "x\ny" }"#),
            ("x\ny", json!({ "result": "x\ny" }), "x\ny"),
        ];
        for (text, data, expected) in cases {
            let result =
                json!({ "content": [{ "type": "text", "text": text }], "structuredContent": data });
            assert_eq!(Content::of_call(&result).text, expected);
        }
        let sound = json!({ "type": "audio", "mimeType": "audio/wav", "data": "AAAA" });
        let result = json!({ "content": [sound], "structuredContent": sound });
        assert_eq!(Content::of_call(&result).text, "[3 bytes of audio/wav are left out.]");
    }
}
