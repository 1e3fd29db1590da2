//! Resolves where requests go and with which keys. No project file has a say in it.

use std::time::Duration;

use deepcode_platform::files;
use serde_json::json;
use url::Url;

use super::Sources;
use super::layer::{Layer, split};
use crate::format::values::Domain;
use crate::format::{ConfigFile, ConnectionVariables, CredentialsFile, without_blanks};
use crate::keys::Keys;
use crate::{
    ApiKey, Connection, DIRECT_CONNECTION, Dictation, Egress, Profile, Providers, RequestOptions,
    Routing, Severity,
};

const HIDDEN: &str = "(hidden)";

pub(super) fn providers(sources: &Sources<'_>) -> (Providers, Keys) {
    let Sources { settings, user, connection_variables: variables, .. } = sources;
    let mut keys = stored_keys(&sources.credentials);
    sources.variables.set("KEYRING", &mut keys.use_keychain, sources.variables.values.keyring);

    let mut from_file = RequestOptions::default();
    set_options(&mut from_file, settings, "env.", &settings.values.env);
    let thinking = settings.values.thinking_enabled.map(Some);
    settings.set_as("thinking", "thinkingEnabled", &mut from_file.thinking, thinking);
    let with_variables = |mut options| {
        set_options(&mut options, variables, "", &variables.values);
        options
    };
    let options = with_variables(from_file.clone());
    let mut providers = Providers { options, egress: egress(sources), ..Providers::default() };

    for (id, profile) in &user.values.providers.profiles {
        show_profile(user, id, profile);
        let options = with_variables(with_profile(&from_file, profile));
        providers.connections.insert(id.clone(), Connection { profile: profile.clone(), options });
    }
    if providers.connections.contains_key(DIRECT_CONNECTION) {
        let message = "this name belongs to the connection that BASE_URL makes; choose another";
        user.report(Severity::Error, &["providers", "profiles", DIRECT_CONNECTION], message);
    }
    if let Some(profile) = direct_profile(sources, &mut keys) {
        let connection = Connection { profile, options: providers.options.clone() };
        providers.connections.insert(DIRECT_CONNECTION.into(), connection);
    }
    for (id, key) in &keys.by_connection {
        user.show_from(&format!("keys.{id}"), &HIDDEN, key.source.clone());
    }
    (providers, keys)
}

fn set_options<T>(
    options: &mut RequestOptions,
    layer: &Layer<'_, T>,
    parent: &str,
    set: &ConnectionVariables,
) {
    let key = |name| format!("{parent}{name}");
    let RequestOptions { privacy, thinking, routing } = options;
    layer.set_as("privacy", &key("PROVIDER_PRIVACY"), privacy, set.provider_privacy);
    layer.set_as("thinking", &key("THINKING"), thinking, set.thinking.map(Some));
    let Routing { only, zdr, data_collection } = routing;
    let providers = Some(set.provider.clone()).filter(|providers| !providers.is_empty());
    layer.set_as("routing.only", &key("PROVIDER"), only, providers);
    layer.set_as("routing.zdr", &key("ZDR"), zdr, set.zdr.map(Some));
    let value = set.data_collection.map(Some);
    layer.set_as("routing.dataCollection", &key("DATA_COLLECTION"), data_collection, value);
}

fn with_profile(options: &RequestOptions, profile: &Profile) -> RequestOptions {
    let (weak, strong) = (&options.routing, &profile.routing);
    RequestOptions {
        privacy: profile.privacy.unwrap_or(options.privacy),
        thinking: profile.thinking.or(options.thinking),
        routing: Routing {
            only: if strong.only.is_empty() { &weak.only } else { &strong.only }.clone(),
            zdr: strong.zdr.or(weak.zdr),
            data_collection: strong.data_collection.or(weak.data_collection),
        },
    }
}

fn show_profile(layer: &Layer<'_, ConfigFile>, id: &str, profile: &Profile) {
    let mut shown = json!(profile);
    shown["apiBase"] = json!(profile.api_base.as_ref().map(shown_url));
    shown["extraHeaders"] = profile.extra_headers.keys().map(|name| (name, HIDDEN)).collect();
    for (field, value) in without_blanks(shown).as_object().into_iter().flatten() {
        let key = ["providers", "profiles", id, field];
        layer.show_item(&key.join("."), &key, value);
    }
}

/// Without the parts that may carry a key.
fn shown_url(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

fn direct_profile(sources: &Sources<'_>, keys: &mut Keys) -> Option<Profile> {
    let mut profile = None;
    let Sources { settings, connection_variables: variables, .. } = sources;
    set_direct(&mut profile, keys, settings, "env.", &settings.values.env);
    set_direct(&mut profile, keys, variables, "", &variables.values);
    let mut profile = profile?;
    set_patience(&mut profile, settings, "env.", &settings.values.env);
    set_patience(&mut profile, variables, "", &variables.values);
    Some(profile)
}

fn direct_name(field: &str) -> String {
    format!("providers.profiles.{DIRECT_CONNECTION}.{field}")
}

fn set_patience<T>(
    profile: &mut Profile,
    layer: &Layer<'_, T>,
    parent: &str,
    set: &ConnectionVariables,
) {
    let (name, key) = (direct_name("idleTimeoutSeconds"), format!("{parent}IDLE_TIMEOUT_SECONDS"));
    layer.set_as(
        &name,
        &key,
        &mut profile.idle_timeout_seconds,
        set.idle_timeout_seconds.map(Some),
    );
    let (name, key) = (direct_name("maxRetries"), format!("{parent}MAX_RETRIES"));
    layer.set_as(&name, &key, &mut profile.max_retries, set.max_retries.map(Some));
}

fn set_direct<T>(
    profile: &mut Option<Profile>,
    keys: &mut Keys,
    layer: &Layer<'_, T>,
    parent: &str,
    set: &ConnectionVariables,
) {
    if let Some(url) = &set.base_url {
        let key = format!("{parent}BASE_URL");
        layer.set_as(&direct_name("apiBase"), &key, &mut String::new(), Some(shown_url(url)));
        let earlier = profile.get_or_insert_default().api_base.replace(url.clone());
        // A key goes only to the host that it was written for.
        if earlier.is_some_and(|earlier| earlier.host() != url.host()) {
            keys.retire(DIRECT_CONNECTION);
        }
    }
    if let Some(secret) = set.api_key.clone() {
        profile.get_or_insert_default();
        keys.retire(DIRECT_CONNECTION);
        let source = layer.source(&split(&format!("{parent}API_KEY")));
        keys.by_connection.insert(DIRECT_CONNECTION.into(), ApiKey { secret, source });
    }
}

fn stored_keys(layer: &Layer<'_, CredentialsFile>) -> Keys {
    if layer.values.version.is_some_and(|version| version > CredentialsFile::VERSION) {
        layer.report(Severity::Error, &["version"], "written by a newer deepcode; update this one");
    }
    if layer.path().metadata().is_ok_and(|it| files::mode(&it) & 0o77 != 0) {
        let message = "other users can read these keys; run `chmod 600` on this file";
        layer.report(Severity::Warning, &["connections"], message);
    }
    let keys = layer.values.connections.iter().map(|(id, secret)| {
        (id.clone(), ApiKey { secret: secret.clone(), source: layer.source(&["connections", id]) })
    });
    Keys { by_connection: keys.collect(), ..Keys::default() }
}

fn egress(Sources { user, variables, .. }: &Sources<'_>) -> Egress {
    const ALLOWED: &str = "providers.egress.allowedDomains";
    const BLOCKED: &str = "providers.egress.blockedDomains";
    const MODE: &str = "providers.egress.mode";
    fn domains<T>(layer: &Layer<'_, T>, name: &str, key: &str, list: &[Domain]) -> Vec<String> {
        let names = list.iter().map(|Domain(name)| name.clone());
        names.inspect(|domain| layer.show_item(name, &split(key), domain)).collect()
    }

    let (file, set) = (&user.values.providers.egress, &variables.values);
    let mut egress = Egress::default();
    user.set(MODE, &mut egress.mode, file.mode);
    variables.set_as(MODE, "EGRESS_MODE", &mut egress.mode, set.egress_mode);
    let Egress { allowed_domains: allowed, blocked_domains: blocked, .. } = &mut egress;
    allowed.extend(domains(user, ALLOWED, ALLOWED, &file.allowed_domains));
    allowed.extend(domains(variables, ALLOWED, "EGRESS_ALLOW_DOMAINS", &set.egress_allow_domains));
    blocked.extend(domains(user, BLOCKED, BLOCKED, &file.blocked_domains));
    blocked.extend(domains(variables, BLOCKED, "EGRESS_BLOCK_DOMAINS", &set.egress_block_domains));
    egress
}

pub(super) fn dictation(layer: &Layer<'_, ConfigFile>) -> Option<Dictation> {
    let section = layer.values.dictation.as_ref()?;
    let (mut timeout, mut max_audio) = (60, 120);
    layer.show("dictation.endpoint", &shown_url(&section.endpoint), true);
    layer.show("dictation.model", &section.model, true);
    layer.show("dictation.language", &section.language, section.language.is_some());
    layer.show("dictation.apiKeyEnv", &section.api_key_env, section.api_key_env.is_some());
    layer.set("dictation.timeoutSeconds", &mut timeout, section.timeout_seconds);
    layer.set("dictation.maxAudioSeconds", &mut max_audio, section.max_audio_seconds);
    Some(Dictation {
        endpoint: section.endpoint.clone(),
        model: section.model.clone(),
        language: section.language.clone(),
        api_key_env: section.api_key_env.clone(),
        timeout: Duration::from_secs(timeout),
        max_audio: Duration::from_secs(max_audio),
    })
}
