//! Connections, models, what they cost, and dictation.

use crate::SessionId;

wire! {
    /// Asks what a model picker or a first-run form can offer.
    #[derive(Default)]
    #[serde(default)]
    #[ts(optional_fields)]
    pub struct ListModelsParams {
        /// The session whose choice is wanted; absent for what a new session would use.
        pub session_id: Option<SessionId>,
        /// A connection whose provider is asked for its models first. Otherwise no server is asked.
        pub refresh: Option<String>,
    }

    /// What is set up, and what can be.
    #[ts(optional_fields)]
    pub struct ListModelsResponse {
        /// The id of the chosen connection, even if it lacks a key or a model.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub connection: Option<String>,
        /// Where the next turn goes. Absent if it could not start.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub current: Option<ModelChoice>,
        /// Why it could not, and what to do.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub problem: Option<String>,
        /// The profiles, and the providers whose key variable is set.
        pub connections: Vec<ConnectionSummary>,
        /// What `connection/set` can start from.
        pub templates: Vec<TemplateSummary>,
    }

    /// A connection, a model on it, and an effort.
    #[ts(optional_fields)]
    pub struct ModelChoice {
        /// The connection's id.
        pub connection: String,
        /// The model's id.
        pub model: String,
        /// Absent if the provider decides.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub effort: Option<String>,
    }

    /// One way to reach models. It never holds a key.
    #[derive(Default)]
    #[ts(optional_fields)]
    pub struct ConnectionSummary {
        /// Its id.
        pub id: String,
        /// Its name for people.
        pub label: String,
        /// The base URL.
        pub address: String,
        /// Where its key comes from, if it has one.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub key_source: Option<String>,
        /// Why it cannot be used, and what to do.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub problem: Option<String>,
        /// The known ones. Any other id may be chosen too.
        pub models: Vec<ModelSummary>,
    }

    /// One model. What is absent is unknown.
    #[ts(optional_fields)]
    pub struct ModelSummary {
        /// Its id at the provider.
        pub id: String,
        /// Its window and prices in a few words.
        pub detail: String,
        /// Its window, in tokens.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub window: Option<u64>,
        /// Whether it takes images.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub images: Option<bool>,
        /// The efforts that it has, from low to high.
        pub efforts: Vec<String>,
    }

    /// A vendor's defaults for a connection.
    #[ts(optional_fields)]
    pub struct TemplateSummary {
        /// Its name, which also serves as a connection's id.
        pub name: String,
        /// Its name for people.
        pub label: String,
        /// Absent if the user must give one.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub base_url: Option<String>,
        /// The usual variable for its key. Absent if it seldom needs a key.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub key_variable: Option<String>,
    }

    /// Changes a session's model from its next request on, as `/model` does.
    #[ts(optional_fields)]
    pub struct SelectModelParams {
        /// The session.
        pub session_id: SessionId,
        /// Absent keeps the connection.
        pub connection: Option<String>,
        /// Absent keeps the model, or takes a new connection's default.
        pub model: Option<String>,
        /// `none`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`. Absent keeps the effort.
        pub effort: Option<String>,
    }

    /// Saves a connection in the user's settings. What is absent stays as it is.
    ///
    /// A new connection becomes the default for new sessions. If another is in use, it must first
    /// answer a prompt of a few tokens; `problem` tells why it did not.
    #[derive(Default)]
    #[ts(optional_fields)]
    pub struct SetConnectionParams {
        /// Its id: a template's name, or any other.
        pub id: String,
        /// The template, if the id names none.
        pub template: Option<String>,
        /// The base URL. Moving to another host forgets the stored key.
        pub base_url: Option<String>,
        /// `openai_chat`, `openai_responses` or `anthropic_messages`.
        pub protocol: Option<String>,
        /// The key, which goes to `credentials.json`.
        pub key: Option<String>,
        /// The variable that holds the key.
        pub key_variable: Option<String>,
        /// Its default model.
        pub model: Option<String>,
        /// True makes it the default, untested. False leaves a default that is in use as it is.
        pub make_default: Option<bool>,
    }

    /// Sends a prompt of a few tokens. The error says what to fix.
    #[derive(Default)]
    #[serde(default)]
    #[ts(optional_fields)]
    pub struct TestConnectionParams {
        /// Absent for the default connection.
        pub id: Option<String>,
        /// Absent for its default model.
        pub model: Option<String>,
    }

    /// Removes a connection's profile and its stored key.
    pub struct RemoveConnectionParams {
        /// Its id.
        pub id: String,
    }

    /// Tokens and their cost.
    #[derive(Copy)]
    #[ts(optional_fields)]
    pub struct Usage {
        /// Prompt tokens, cached or not.
        pub input_tokens: u64,
        /// Those of them that came from the provider's cache.
        pub cached_tokens: u64,
        /// Reply tokens, reasoning included.
        pub output_tokens: u64,
        /// In US dollars. Absent if a price is unknown, which is not the same as free.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub cost: Option<f64>,
    }

    /// Turns a recording into text with the `dictation` settings.
    pub struct TranscribeParams {
        /// A WAV, WebM, Ogg, FLAC, M4A or MP3 file of up to 25 MB, in base64.
        pub audio: String,
    }

    /// Starts to record with the system's recorder, for a client that has no microphone.
    pub struct StartDictationParams {}

    /// Ends the recording and turns it into text. After a failure it may be sent again.
    #[derive(Default)]
    #[serde(default)]
    #[ts(optional_fields)]
    pub struct StopDictationParams {
        /// Drops the recording unsent; the text is then empty.
        pub discard: Option<bool>,
    }

    /// What was said.
    pub struct Transcript {
        /// For the prompt box. Nothing is sent to the model.
        pub text: String,
    }
}

impl std::fmt::Display for ModelChoice {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} on {}", self.model, self.connection)?;
        self.effort.iter().try_for_each(|effort| write!(formatter, ", effort {effort}"))
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { input_tokens, cached_tokens, output_tokens, cost } = self;
        write!(
            formatter,
            "{input_tokens} tokens in ({cached_tokens} cached), {output_tokens} out, "
        )?;
        match cost {
            Some(cost) => write!(formatter, "${cost:.4}"),
            None => formatter.write_str("cost unknown"),
        }
    }
}
