//! The main job in real Neovim, with no plugin. `nvim` must be on the path.

use deepcode_tests::*;

const BEFORE: &str = "def greet(name):\r\n    return '🌍 Helo, ' + name\r\n\r\n\r\n\
                      def part(name):\r\n    return 'Bye, ' + name\r\n";

#[test]
fn ask_then_accept_one_hunk_and_reject_another() {
    let provider = Provider::start([
        read("greet.py"),
        edit("greet.py", "Helo", "Hello"),
        edit("greet.py", "Bye", "Farewell"),
        say("Both are fixed."),
    ]);
    let project = Project::new(&provider)
        .file("greet.py", BEFORE)
        .file("../user.lua", include_str!("real_neovim.lua"));

    let mut neovim = project.command("nvim");
    neovim.args(["--clean", "-n", "--headless", "-l", "../user.lua"]).arg(project.binary());
    // Neovim exits with 0 from the middle of a script when a prompt finds no input.
    assert_contains(Process::spawn(&mut neovim).finish().success().stdout, "reached the end");

    assert_contains(provider.request(1).result(), "# Not saved yet.");
    let typed = format!("# Not saved yet.\r\n{BEFORE}");
    assert_eq!(project.read("greet.py"), typed.replace("Helo", "Hello"));
}
