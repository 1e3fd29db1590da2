//! Ways to get parameters wrong, one at a time, made from their schema.

use deepcode_tests::*;

const HUGE: usize = 200_000;

pub(super) struct Case {
    pub(super) value: Value,
    /// It does not fit the schema. Otherwise it is only odd, and may be served.
    pub(super) is_wrong: bool,
}

pub(super) struct Cases {
    /// The protocol's schema.
    pub(super) schema: Value,
    /// What makes sense for the strings of each name.
    pub(super) strings: Value,
}

impl Cases {
    /// A value that fits, with no optional part.
    pub(super) fn good(&self, name: &str, schema: &Value) -> Value {
        let schema = self.alternatives(schema)[0];
        match kind(schema) {
            _ if !schema["const"].is_null() => schema["const"].clone(),
            "object" => (items(&schema["required"]).iter().map(string))
                .map(|name| (name, self.good(name, &schema["properties"][name])))
                .collect(),
            "array" => json!([self.good(name, &schema["items"])]),
            "string" => self.strings.get(name).cloned().unwrap_or(json!("x")),
            "boolean" => json!(true),
            _ => json!(1),
        }
    }

    pub(super) fn all(&self, name: &str, schema: &Value) -> Vec<Case> {
        let of_one = |schema| self.of_one_type(name, schema);
        self.alternatives(schema).into_iter().flat_map(of_one).collect()
    }

    fn of_one_type(&self, name: &str, schema: &Value) -> Vec<Case> {
        let good = self.good(name, schema);
        let mut cases = vec![wrong(json!(1e300))];
        if good.is_string() {
            let huge = format!("{}{}", string(&good), "x".repeat(HUGE));
            cases.extend([json!(""), json!("\0\n../?é"), json!(huge)].map(odd));
        } else {
            cases.push(wrong(json!("x".repeat(HUGE))));
        }
        if good.is_number() {
            cases.extend([json!(-1), json!(i32::MAX), json!(u32::MAX)].map(odd));
        }
        if let Some([item]) = good.as_array().map(Vec::as_slice) {
            cases.extend([json!([]), json!(vec![item; 2000])].map(odd));
            let inner = self.all(name, &schema["items"]).into_iter();
            cases.extend(inner.map(|case| Case { value: json!([case.value]), ..case }));
        }
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            let mut without = good.clone();
            let is_wrong = without.as_object_mut().unwrap().remove(name).is_some();
            let with = |value| {
                let mut changed = without.clone();
                changed[name] = value;
                changed
            };
            let inner = self.all(name, property).into_iter();
            cases.extend(inner.map(|case| Case { value: with(case.value), ..case }));
            cases.extend([with(Value::Null), without].map(|value| Case { value, is_wrong }));
        }
        cases
    }

    fn alternatives<'a>(&'a self, schema: &'a Value) -> Vec<&'a Value> {
        if let Some(pointer) = string(&schema["$ref"]).strip_prefix('#') {
            return self.alternatives(self.schema.pointer(pointer).unwrap());
        }
        let Some(choices) = schema.get("oneOf").or(schema.get("anyOf")) else {
            return vec![schema];
        };
        let choices = items(choices).iter().filter(|it| kind(it) != "null");
        choices.flat_map(|it| self.alternatives(it)).collect()
    }
}

/// The schema of values like this one, with every field required.
pub(super) fn schema_of(example: &Value) -> Value {
    match example {
        Value::Object(fields) => json!({
            "type": "object",
            "properties": fields.iter().map(|(name, it)| (name, schema_of(it))).collect::<Value>(),
            "required": Vec::from_iter(fields.keys()),
        }),
        Value::Array(items) => json!({"type": "array", "items": schema_of(&items[0])}),
        plain => json!({"const": plain}),
    }
}

fn kind(schema: &Value) -> &str {
    string(items(&schema["type"]).first().unwrap_or(&schema["type"]))
}

fn wrong(value: Value) -> Case {
    Case { value, is_wrong: true }
}

fn odd(value: Value) -> Case {
    Case { value, is_wrong: false }
}
