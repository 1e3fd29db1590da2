//! Setting up connections and choosing models.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use deepcode_tests::*;

/// Lists `models`, and answers everything else.
fn server(models: Value) -> Provider {
    Provider::answering(move |request| match request.path.ends_with("/models") {
        true => Reply::http(200, json!({"data": models}).to_string()),
        false => say("Done."),
    })
}

#[test]
fn with_nothing_set_the_message_says_what_to_do() {
    let project = Project::unconnected();
    let stderr = project.deepcode(&["run", "Go"]).exited(2).stderr;
    for remedy in ["deepcode provider set", "DEEPSEEK_API_KEY", "DEEPCODE_BASE_URL"] {
        assert_contains(&stderr, remedy);
    }
    let keyless =
        project.clone().user_config(json!({"agents": {"defaults": {"connection": "groq"}}}));
    assert_contains(keyless.deepcode(&["run", "Go"]).exited(2).stderr, "Set GROQ_API_KEY");
}

/// The proxy is this test's own, and it hangs up without passing anything on.
#[test]
fn a_key_variable_alone_leads_to_its_vendor_through_the_proxy() {
    let cases = [
        ("DEEPSEEK", "api.deepseek.com"),
        ("OPENROUTER", "openrouter.ai"),
        ("OPENAI", "api.openai.com"),
        ("ANTHROPIC", "api.anthropic.com"),
        ("GEMINI", "generativelanguage.googleapis.com"),
        ("DASHSCOPE", "dashscope-intl.aliyuncs.com"),
        ("MISTRAL", "api.mistral.ai"),
        ("GROQ", "api.groq.com"),
    ];
    for (vendor, host) in cases {
        let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
        let project = Project::unconnected()
            .env(&format!("{vendor}_API_KEY"), Project::API_KEY)
            .env("HTTPS_PROXY", format!("http://{}", proxy.local_addr().unwrap()))
            .env("DEEPCODE_MAX_RETRIES", "0");
        let first_line =
            std::thread::spawn(move || BufReader::new(proxy.accept().unwrap().0).lines().next());
        assert_contains(project.deepcode(&["run", "Go"]).exited(1).stderr, host);
        assert_eq!(
            first_line.join().unwrap().unwrap().unwrap(),
            format!("CONNECT {host}:443 HTTP/1.1")
        );
    }
}

/// The scripted provider stands in as the proxy, so no name is ever looked up.
#[test]
fn routing_goes_to_openrouter_on_every_request_and_to_nobody_else() {
    for (host, is_routed) in [("openrouter.ai", true), ("openrouter.ai.example", false)] {
        let proxy = server(json!([]));
        let project = Project::new(&proxy)
            .env("HTTP_PROXY", proxy.url().replace("/v1", ""))
            .env("DEEPCODE_BASE_URL", format!("http://{host}/api/v1"))
            .env("DEEPCODE_PROVIDER", "pinned")
            .env("DEEPCODE_ZDR", "true")
            .env("DEEPCODE_DATA_COLLECTION", "deny");
        project.deepcode(&["run", "Go"]).success();
        project.deepcode(&["provider", "test"]).success();
        let routing = json!({"allow_fallbacks": false, "only": ["pinned"], "zdr": true, "data_collection": "deny"});
        for request in proxy.all_requests().iter().filter(|request| !request.body.is_null()) {
            assert_eq!(request.body.get("provider"), is_routed.then_some(&routing));
        }
    }
}

#[test]
fn a_base_url_works_however_it_ends_and_a_local_one_skips_the_proxy() {
    let (provider, proxy) = (server(json!([])), Provider::start([]));
    for ending in ["", "/", "/chat/completions", "/chat/completions/", "?api-version=1"] {
        let project = Project::new(&provider).env("HTTP_PROXY", proxy.url());
        project
            .env("DEEPCODE_BASE_URL", provider.url() + ending)
            .deepcode(&["run", "Go"])
            .success();
    }
    assert!(provider.all_requests().iter().all(|request| request.path == "/v1/chat/completions"));
    assert!(proxy.all_requests().is_empty());
}

#[test]
fn a_vendors_anthropic_address_picks_that_dialect() {
    let provider = Provider::start([say("Done.")]);
    let base = provider.url().replace("/v1", "/anthropic");
    Project::new(&provider).env("DEEPCODE_BASE_URL", base).deepcode(&["run", "Go"]).success();
    assert_eq!(provider.request(0).path, "/anthropic/v1/messages");
}

#[test]
fn a_connection_is_set_listed_tested_used_and_removed() {
    let provider = server(json!([{"id": "only", "max_model_len": 4096}]));
    let project = Project::unconnected();
    let set = project.deepcode_with_input(
        &["provider", "set", "work", "--base-url", &provider.url()],
        format!("\u{feff}{}\r\n", Project::API_KEY),
    );
    let credentials = project.path("~/.deepcode/credentials.json");
    assert_eq!(credentials.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let list = project.deepcode(&["provider", "list"]).success().stdout;
    assert_contains(&list, &provider.url());
    assert_lacks(
        set.success().stdout + &list + &project.read("~/.deepcode/deepcode_config.json"),
        Project::API_KEY,
    );
    assert_contains(
        project.deepcode(&["provider", "models"]).success().stdout,
        "4096 tokens, price unknown",
    );
    assert_contains(
        project.deepcode(&["provider", "test", "work"]).success().stdout,
        "only on work",
    );
    project.deepcode(&["run", "Go"]).success();
    assert_eq!(provider.request(0).body["model"], "only");
    assert_eq!(
        provider.request(0).header("authorization").unwrap(),
        format!("Bearer {}", Project::API_KEY)
    );

    project.deepcode(&["provider", "remove", "work"]).success();
    assert_lacks(project.read("~/.deepcode/credentials.json"), Project::API_KEY);
    assert_contains(
        project.deepcode(&["run", "Go"]).exited(2).stderr,
        "No model provider is set up",
    );
    project.deepcode(&["provider", "remove", "work"]).exited(2);
}

#[test]
fn a_mistake_in_setting_up_changes_no_file() {
    let project = Project::unconnected();
    let cases: [(&[&str], &str); 5] = [
        (&["work"], "--base-url"),
        (&["work", "--template", "nope"], "lmstudio"),
        (&["work", "--base-url", "localhost:1"], "https://"),
        (&["ollama", "--protocol", "smoke"], "openai_chat"),
        (&["ollama", "--key-variable", "sk-not a name"], "name of a variable"),
    ];
    for (arguments, advice) in cases {
        assert_contains(
            project.deepcode(&[&["provider", "set"], arguments].concat()).exited(2).stderr,
            advice,
        );
        assert!(!project.exists("~/.deepcode"));
    }
}

#[test]
fn a_new_connection_replaces_the_default_only_once_it_has_answered() {
    let (old, new) = (server(json!([])), server(json!([])));
    let refusing = Provider::answering(|_| Reply::error(401, "Wrong key"));
    let profile = json!({"apiBase": old.url(), "manualModels": ["m"]});
    let project =
        Project::unconnected().user_config(json!({"providers": {"profiles": {"old": profile}}}));
    let set = |id, url: String| {
        let set = ["provider", "set", id, "--model", "m", "--base-url", &url];
        project.deepcode_with_input(&set, Project::API_KEY).success().stdout
    };
    let said = set("bad", refusing.url());
    assert_contains(&said, "Wrong key");
    assert_contains(&said, "New sessions use m on old");
    assert_contains(set("new", new.url()), "New sessions use m on new");
}

#[test]
fn a_key_stays_with_its_host() {
    let (old, new) = (server(json!([])), server(json!([])));
    let project = Project::unconnected().env("OPENAI_API_KEY", Project::API_KEY);
    let set = |url: String, key| {
        project
            .deepcode_with_input(
                &["provider", "set", "work", "--model", "m", "--base-url", &url],
                key,
            )
            .success()
    };
    set(old.url(), Project::API_KEY);
    set(new.url(), "");
    project.deepcode(&["run", "Go"]).success();
    assert_eq!(new.request(0).header("authorization"), None);
}

#[test]
fn a_vendors_key_does_not_follow_its_template_to_another_host() {
    for key in ["", "the-gateways-own"] {
        let gateway = Provider::start([say("Done.")]);
        let project = Project::unconnected().env("OPENAI_API_KEY", Project::API_KEY);
        let set = ["provider", "set", "openai", "--base-url", &gateway.url()];
        project.deepcode_with_input(&set, key).success();
        project.deepcode(&["run", "Go"]).success();
        let expected = (!key.is_empty()).then(|| format!("Bearer {key}"));
        assert_eq!(gateway.request(0).header("authorization"), expected.as_deref());
    }
}

#[test]
fn keys_that_only_the_keychain_holds_are_masked() {
    let provider = server(json!([]));
    let profile = json!({"apiBase": provider.url(), "manualModels": ["m"]});
    let project = Project::unconnected()
        .user_config(json!({"providers": {"profiles": {"used": profile, "idle": profile}}}))
        .env("DEEPCODE_KEYRING", "1");
    let tool = "#!/bin/sh\nfor id; do :; done\ncase $id in used|idle) echo plain-words-$id;; *) exit 1;; esac\n";
    for name in ["~/bin/secret-tool", "~/bin/security"] {
        project.write(name, tool);
        std::fs::set_permissions(project.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let bin = project.path("~/bin");
    let project = project.env("PATH", bin);
    project.deepcode(&["run", "Compare plain-words-used with plain-words-idle"]).success();
    let request = provider.request(0);
    assert_contains(request.header("authorization").unwrap(), "Bearer plain-words-");
    assert_lacks(request.text(), "plain-words-");
}

#[test]
fn a_client_takes_a_new_user_to_a_first_turn() {
    let provider = server(json!([{"id": "small"}, {"id": "large", "context_length": 9000}]));
    let project = Project::unconnected();
    let editor = project.editor().start();
    let session = editor.session();
    let empty = session.request("model/list", json!({}));
    assert_contains(string(&empty["problem"]), "No model provider");
    assert!(items(&empty["templates"]).iter().any(|template| template["name"] == "lmstudio"));

    let saved =
        editor.request("deepcode/connection/set", json!({"id": "vllm", "baseUrl": provider.url()}));
    assert_eq!(saved["models"][1]["window"], 9000);
    editor.request("deepcode/connection/test", json!({"id": "vllm", "model": "large"}));
    assert_contains(
        session.request_error("model/select", json!({"model": "large", "effort": "lots"})),
        "minimal",
    );
    let chosen = session.request("model/select", json!({"model": "large", "effort": "max"}));
    assert_eq!(chosen, json!({"connection": "vllm", "model": "large", "effort": "high"}));
    assert_eq!(session.request("model/list", json!({}))["current"], chosen);
    session.ask("Go");
    assert_eq!(provider.request(0).body["model"], "large");
}

#[test]
fn the_model_command_shows_offers_and_changes_the_choice() {
    let provider = server(json!([{"id": "other"}]));
    let project = Project::new(&provider);
    let editor = project.editor().start();
    let session = editor.session();
    assert_contains(session.ask("/model").text_of("notice"), "direct: scripted, other");
    let picker = session.request("prompt/complete", json!({"text": "/model oth"}));
    assert_eq!(picker["suggestions"][0]["text"], "direct other");

    session.ask("/model direct other");
    session.ask("/model low");
    assert_contains(session.try_ask("/model groq").error(), "GROQ_API_KEY");
    session.ask("Go");
    let body = &provider.request(0).body;
    assert_eq!((&body["model"], &body["reasoning_effort"]), (&json!("other"), &json!("low")));
    editor.session().ask("Go");
    assert_eq!(provider.request(1).body["model"], "scripted");
}

#[test]
fn privacy_off_holds_for_its_own_connection_alone() {
    let (open, strict) = (server(json!([])), server(json!([])));
    let profiles = json!({
        "open": {"apiBase": open.url(), "manualModels": ["m"], "privacy": "off", "extraHeaders": {"X-Team": "blue"}},
        "strict": {"apiBase": strict.url(), "manualModels": ["m"]},
    });
    let project = Project::unconnected().user_config(json!({"providers": {"profiles": profiles}}));
    let editor = project.editor().start();
    let session = editor.session();
    let token = fake_token(1);
    session.ask(&token);
    session.ask("/model strict");
    session.ask("Go on");
    assert_contains(open.request(0).text(), &token);
    assert_lacks(strict.request(0).text(), &token);
    assert_eq!(
        (open.request(0).header("x-team"), strict.request(0).header("x-team")),
        (Some("blue"), None)
    );
}
