//! Shell completions and the manual page, read by the programs that they are for.

use crate::support::{Rig, assert_contains};

/// Runs `program` with `script`, once `made` holds what `tenon` printed for `arguments`.
fn read_by(program: &str, arguments: &[&str], script: &str) -> String {
    let rig = Rig::new();
    rig.write("made", &rig.run(arguments).assert_code(0).stdout);
    let output = rig.program(program).args(["-c", script]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn bash_completes_the_commands_and_options_of_apps_and_of_the_launcher() {
    let script = r#"
        source made
        offer() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _tenon tenon "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"; }
        offer tenon ses
        offer tenon --cont
        offer tenon run --max
        offer tenon run --permission work
        offer tenon session rew
        offer tenon session rewind --fi
        offer tenon plugin bu
    "#;
    assert_eq!(
        read_by("bash", &["completions", "bash"], script),
        "session\n--continue\n--max-steps\nworkspace-write\nrewind\n--files\nbuild\n"
    );
}

#[test]
fn fish_offers_an_option_with_what_it_does() {
    let offered = read_by("fish", &["completions", "fish"], "source made; complete -C 'tenon run --max'");
    assert_contains(&offered, "--max-steps\tStop after N model requests");
}

#[test]
fn zsh_takes_its_script() {
    let script = "autoload compinit; compinit -D -u; source ./made; print $_comps[tenon]";
    assert_eq!(read_by("zsh", &["completions", "zsh"], script), "_tenon\n");
}

#[test]
fn the_manual_page_has_every_command_and_draws_no_warning() {
    let page = read_by("sh", &["man"], "groff -k -man -ww -Tutf8 -P-cbou made");
    for part in
        ["tenon run [OPTIONS]", "tenon session replay ID", "tenon plugin add", "--max-steps N", "TENON_HOME"]
    {
        assert_contains(&page, part);
    }
}
