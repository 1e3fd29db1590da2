//! `deepcode lsp`: our own requests, and those of LSP.

use super::*;

macro_rules! names {
    ($($method:literal: $params:ident => $response:ident,)*) => {
        &[$(($method, stringify!($params))),*]
    };
}
const REQUESTS: &[(&str, &str)] = deepcode_protocol::with_requests!(names);

fn cases(strings: Value) -> Cases {
    let schema = serde_json::from_str(include_str!("../../../../protocol/schema.json")).unwrap();
    Cases { schema, strings }
}

fn try_each(editor: &Editor, method: &str, cases: Vec<Case>) {
    for case in cases {
        let answer = editor.response(editor.send_request(method, case.value.clone()));
        let length = answer.as_ref().err().map(|error| error.to_string().len());
        assert!(length < Some(20_000), "an error of {method} quotes too much");
        check(method, &case, answer);
    }
}

#[track_caller]
fn assert_goes_on(editor: Editor) {
    editor.request("deepcode/session/list", json!({}));
    assert_lacks(editor.quit().stderr, "panicked");
}

#[test]
fn our_own_requests() {
    let provider = provider();
    for (method, params) in REQUESTS {
        let project = project(&provider);
        let editor = project.editor().start();
        let session = editor.session();
        session.ask("Edit.");
        let uri = editor.uri("a.txt");
        let cases = cases(json!({"sessionId": session.id, "uri": uri, "baseUrl": provider.url()}));

        try_each(&editor, method, cases.all("", &cases.schema["$defs"][params]));
        assert_eq!(editor.session().ask("Still there?").text(), "Fine.", "after {method}");
        assert_goes_on(editor);
    }
}

/// Each standard request that is served, and then each notification.
fn standard(uri: &str) -> [Vec<(&'static str, Value)>; 2] {
    let (document, range) = (json!({"uri": uri}), range((0, 0), (0, 1)));
    let place = json!({"textDocument": document, "position": range["end"]});
    let context = json!({"diagnostics": [{"range": range, "message": "Wrong"}]});
    let requests = vec![
        ("textDocument/hover", place.clone()),
        ("textDocument/completion", place.clone()),
        ("textDocument/definition", place),
        (
            "textDocument/codeAction",
            json!({"textDocument": document, "range": range, "context": context}),
        ),
        ("workspace/executeCommand", json!({"command": "deepcode.cancel"})),
    ];
    let opened = json!({"uri": uri, "languageId": "text", "version": 1, "text": "one\n"});
    let changed = json!({
        "textDocument": {"uri": uri, "version": 2},
        "contentChanges": [{"range": range, "text": "é\n"}],
    });
    let folders = json!([{"uri": format!("{uri}.d"), "name": "folder"}]);
    let notifications = vec![
        ("initialized", json!({})),
        ("textDocument/didOpen", json!({"textDocument": opened})),
        ("textDocument/didChange", changed),
        ("textDocument/didSave", json!({"textDocument": document, "text": "one\n"})),
        ("textDocument/didClose", json!({"textDocument": document})),
        (
            "workspace/didChangeWorkspaceFolders",
            json!({"event": {"added": folders, "removed": folders}}),
        ),
        ("$/cancelRequest", json!({"id": 1})),
    ];
    [requests, notifications]
}

#[test]
fn standard_methods_on_a_file_with_a_hunk_and_on_the_chat() {
    let (provider, cases) = (provider(), cases(json!({})));
    let project = project(&provider);
    let editor = project.editor().stock().start();
    editor.ask("Edit.");
    editor.execute("deepcode.chat", json!([]));
    let chat = editor.next("window/showDocument", |_| true);
    // The server is about to be told of text that the buffers do not hold.
    editor.pause();

    for uri in [&editor.uri("a.txt"), string(&chat["uri"])] {
        let [requests, notifications] = standard(uri);
        for (method, example) in &requests {
            try_each(&editor, method, cases.all("", &schema_of(example)));
        }
        for (method, example) in notifications {
            for case in cases.all("", &schema_of(&example)) {
                editor.notify(method, case.value);
                // Whatever the server now holds, it can answer about it.
                for (method, example) in &requests[..4] {
                    editor.request(method, example.clone());
                }
            }
        }
    }
    assert_goes_on(editor);
}

#[test]
fn commands_with_any_arguments() {
    let (provider, cases) = (provider(), cases(json!({})));
    let project = project(&provider);
    let editor = project.editor().stock().start();
    editor.ask("Edit.");

    let method = "workspace/executeCommand";
    let fields = json!({"uri": editor.uri("a.txt"), "line": 0, "hunkIds": ["9"], "decision": "x"});
    let commands = &editor.initialized["capabilities"]["executeCommandProvider"]["commands"];
    for command in items(commands) {
        let all = [json!(["Hello."]), json!([fields])].map(|it| cases.all("", &schema_of(&it)));
        let with = |case: Case| Case {
            is_wrong: !case.value.is_array(),
            value: json!({"command": command, "arguments": case.value}),
        };
        try_each(&editor, method, all.into_iter().flatten().map(with).collect());
    }
    assert_goes_on(editor);
}

#[test]
fn every_method_before_initialize_and_after_shutdown() {
    let provider = provider();
    let project = project(&provider);
    let editor = project.editor().connect();
    let cases = cases(json!({}));
    let [mut requests, notifications] = standard(&editor.uri("a.txt"));
    let good = |params: &str| cases.good("", &cases.schema["$defs"][params]);
    requests.extend(REQUESTS.iter().map(|(method, params)| (*method, good(params))));
    let code = |method, params: &Value| {
        editor.response(editor.send_request(method, params.clone())).unwrap_err()["code"].clone()
    };
    let all_get = |expected: i32| {
        notifications.iter().for_each(|(method, params)| editor.notify(method, params.clone()));
        for (method, params) in requests.iter().chain([&("shutdown", Value::Null)]) {
            assert_eq!(code(method, params), expected, "{method}");
        }
    };

    all_get(-32002);
    let start = json!({"capabilities": {}});
    let wrong = cases.all("", &schema_of(&start)).into_iter().filter(|case| case.is_wrong);
    try_each(&editor, "initialize", wrong.collect());
    editor.request("initialize", start.clone());
    assert_eq!(code("initialize", &start), -32600);
    // A notification with an id, a request without one, and an answer to nothing.
    notifications.iter().for_each(|(method, params)| drop(code(method, params)));
    requests.iter().for_each(|(method, params)| editor.notify(method, params.clone()));
    editor.send_raw(framed(r#"{"jsonrpc": "2.0", "id": 77, "result": null}"#));
    editor.request("deepcode/session/new", json!({}));

    editor.request("shutdown", Value::Null);
    all_get(-32600);
    editor.notify("exit", Value::Null);
    assert_lacks(editor.wait_for_exit().success().stderr, "panicked");
}

#[test]
fn every_request_for_a_session_that_is_unused_at_work_or_gone() {
    let provider = Provider::answering(|request| {
        if request.text().contains("Work.") { Reply::new().hang() } else { say("Fine.") }
    });
    let project = project(&provider);
    let editor = project.editor().start();

    for (method, params) in REQUESTS {
        let [unused, at_work, gone] = [(); 3].map(|()| editor.session());
        at_work.start("Work.");
        gone.request("session/delete", json!({}));
        for (session, is_gone) in [(unused, false), (at_work, false), (gone, true)] {
            let cases = cases(json!({"sessionId": session.id}));
            let value = cases.good("", &cases.schema["$defs"][params]);
            // To close what is not open is no mistake.
            let is_wrong =
                is_gone && value.get("sessionId").is_some() && *method != "deepcode/session/close";
            try_each(&editor, method, vec![Case { value, is_wrong }]);
        }
    }
    assert_goes_on(editor);
}

#[test]
fn a_message_too_large_or_too_deep_is_passed_over() {
    let project = Project::unconnected();
    let editor = project.editor().start();
    editor.send_raw(framed(&" ".repeat((256 << 20) + 1)));
    assert_contains(string(&editor.response(0).unwrap_err()["message"]), "256 MB");
    let query = (0..200).fold(json!(1), |inner, _| json!([inner]));
    let error = editor.request_error("deepcode/session/list", json!({"query": query}));
    assert_contains(error, "recursion limit");
    assert_goes_on(editor);
}
