//! What real editors get wrong when they apply edits.

use deepcode_tests::*;

const TEXT: &str = "one\ntwo\nthree\n";

fn proposing(replies: impl IntoIterator<Item = Reply>) -> Provider {
    Provider::start(replies.into_iter().chain([say("Done.")]))
}

/// A stock editor sends no events, so its sessions are driven by commands.
fn accept(editor: &Editor) -> Result<Value, Value> {
    editor.response(start_accepting(editor))
}

fn start_accepting(editor: &Editor) -> u64 {
    editor.send_request("workspace/executeCommand", json!({"command": "deepcode.accept"}))
}

fn stock_editors(project: &Project) -> [Editor; 2] {
    [project.editor().neovim().start(), project.editor().helix().start()]
}

/// The fake editor fails any test in which edits overlap.
#[test]
fn neighbouring_hunks_go_out_as_one_plain_versioned_edit() {
    let provider =
        proposing([edit("a", "one", "1"), edit("a", "two", "2\n2"), edit("a", "three\n", "")]);
    let project = Project::new(&provider).file("a", TEXT);
    let editor = project.editor().neovim().start();
    editor.open("a");
    editor.ask("Go");
    accept(&editor).unwrap();
    assert_eq!(editor.text("a"), "1\n2\n2\n");

    let sent = editor.received("workspace/applyEdit");
    assert_eq!(sent.len(), 1);
    let changes = items(&sent[0]["edit"]["documentChanges"]);
    assert!(changes.len() == 1 && changes[0]["textDocument"]["version"].is_i64(), "{changes:?}");
    assert_lacks(sent[0].to_string(), "nnotation");
}

#[test]
fn typing_while_an_edit_is_on_its_way_loses_neither() {
    for (is_neovim, typed_before) in [(true, false), (true, true), (false, false)] {
        let provider = proposing([edit("a", "two", "2")]);
        let project = Project::new(&provider).file("a", TEXT);
        let editor =
            if is_neovim { project.editor().neovim() } else { project.editor().helix() }.start();
        editor.open("a");
        if typed_before {
            editor.splice("a", 0..0, "");
        }
        editor.ask("Go");
        editor.pause();
        let accepting = start_accepting(&editor);
        let uri = editor.uri("a");
        editor.next("workspace/applyEdit", |edit| edit.to_string().contains(&uri));
        editor.splice("a", 0..0, "typed\n");
        editor.resume();
        editor.response(accepting).unwrap();
        assert_eq!(editor.text("a"), "typed\none\n2\nthree\n");
    }
}

#[test]
fn an_edit_that_is_confirmed_but_not_made_stays_pending() {
    let provider = proposing([edit("a", "two", "2")]);
    let project = Project::new(&provider).file("a", TEXT);
    let editor = project.editor().quirks([Quirk::DeclinesEditsSilently]).start();
    editor.open("a");
    let session = editor.session();
    session.ask("Go");
    assert_contains(session.request_error("proposal/accept", json!({})), "still pending");
    assert_eq!((session.hunks().len(), project.read("a")), (1, TEXT.into()));
}

#[test]
fn a_file_that_appeared_meanwhile_is_neither_emptied_nor_overwritten() {
    let changes = || patch("*** Add File: new\n+x\n*** Update File: a\n*** Move to: moved");
    let provider = Provider::start([changes(), say("Done."), changes(), say("Done.")]);
    let project = Project::new(&provider).file("a", TEXT);
    let editors = stock_editors(&project);
    editors.iter().for_each(|editor| editor.ask("Go"));
    project.shell("echo mine | tee new moved");
    for editor in &editors {
        editor.wait_for_diagnostics("a", 1);
        _ = accept(editor);
        editor.wait_for_message("has changed");
        assert_eq!(["new", "moved", "a"].map(|it| project.read(it)), ["mine\n", "mine\n", TEXT]);
    }
}

#[test]
fn code_actions_are_bare_commands_that_need_no_resolving() {
    let provider = proposing([edit("a", "two", "2")]);
    let project = Project::new(&provider).file("a", TEXT);
    let editor = project.editor().helix().start();
    editor.open("a");
    editor.ask("Go");
    let actions = editor.code_actions("a", &editor.wait_for_diagnostics("a", 1)[0]["range"], &[]);
    assert!(!actions.is_empty());
    assert!(
        actions.iter().all(|it| it["edit"].is_null() && !it["command"].is_null()),
        "{actions:?}"
    );
    assert_ne!(editor.initialized["capabilities"]["codeActionProvider"]["resolveProvider"], true);
}

#[test]
fn line_endings_and_the_byte_order_mark_are_kept() {
    let change = || edit("a", "one", "1\n1");
    let provider = Provider::start([change(), say("Done."), change(), say("Done.")]);
    let project = Project::new(&provider);
    for editor in stock_editors(&project) {
        project.write("a", "\u{feff}one\r\ntwo\r\n");
        // Proposed on the file with its mark, accepted in a buffer without.
        editor.ask("Go");
        editor.open("a");
        accept(&editor).unwrap();
        editor.save("a");
        assert_eq!(project.read("a"), "\u{feff}1\r\n1\r\ntwo\r\n");
    }
}

#[test]
fn a_file_opened_through_a_link_is_edited_in_that_buffer() {
    let provider = proposing([edit("a", "three", "3")]);
    let project = Project::new(&provider).file("a", TEXT);
    project.shell("ln -s a '[c++]'");
    let editor = project.editor().helix().start();
    editor.open("a");
    editor.replace("[c++]", "one", "typed");
    editor.ask("Go");
    editor.wait_for_diagnostics("[c++]", 1);
    accept(&editor).unwrap();
    assert_eq!([editor.text("[c++]"), editor.text("a")], ["typed\ntwo\n3\n", TEXT]);
}

/// Each row: the file, what the agent writes, what the user then does, and what is saved.
const NEOVIM_ROWS: [(&[u8], &str, &str, &[u8]); 14] = [
    (b"a\n", "a\nb\n", "", b"a\nb\n"),
    (b"a\r\n", "a\nb\n", "", b"a\r\nb\r\n"),
    (b"a\n\n", "a\n\n\nb\n", "", b"a\n\n\nb\n"),
    (b"a\n\nb\n", "a\n\n", "", b"a\n\n"),
    (b"a\nb\nc\n", "a\n", "ggOtop", b"top\na\n"),
    (b"", "a\nb\n", "", b"a\nb\n"),
    (b"a\nb", "a\nb\nc", "", b"a\nb\nc"),
    (b"a\nb", "a\nB", "Goend", b"a\nB\nend"),
    (b"a\nb\nc", "a\nB\nc", "Gdd", b"a\nB"),
    (b"a\nb\nc\n", "a\nB\nc\n", "ggddGdd", b"B\n"),
    (b"a\r\nb\nc\r\n", "a\nb\nC\n", "ggonew", b"a\r\nnew\nb\nC\r\n"),
    (b"a\rb\nc\nd\n", "a\rb\nc\nD\n", "2GA!", b"a\rb\nc!\nD\n"),
    (b"\xef\xbb\xbfa\nb\n", "A\nb\n", "", b"\xef\xbb\xbfA\nb\n"),
    ("🌍a\n🌍b\n".as_bytes(), "🌍a\n🌎b\n", "ggA🌍", "🌍a🌍\n🌎b\n".as_bytes()),
];

#[test]
fn real_neovim_ends_up_with_the_right_bytes_at_the_edges_of_a_file() {
    let rows = || NEOVIM_ROWS.iter().enumerate().map(|(index, row)| (format!("{index}.txt"), row));
    let provider = proposing(rows().map(|(name, row)| write(&name, row.1)));
    let keys = Value::from_iter(rows().map(|(name, row)| (name, row.2)));
    let project = Project::new(&provider).file("../user.lua", include_str!("editor_traps.lua"));
    rows().for_each(|(name, row)| project.write(&name, row.0));

    let mut neovim = project.command("nvim");
    neovim.args(["--clean", "-n", "--headless", "-l", "../user.lua"]);
    neovim.arg(project.binary()).arg(keys.to_string());
    assert_contains(Process::spawn(&mut neovim).finish().success().stdout, "reached the end");
    let saved = rows().map(|(name, _)| project.read_bytes(&name).escape_ascii().to_string());
    assert_eq!(Vec::from_iter(saved), NEOVIM_ROWS.map(|row| row.3.escape_ascii().to_string()));
}
