"""What 500 skills add to start-up, to memory and to the first request."""

from statistics import median

from harness import Machine, Run, calls, machine, parser, report, says

MOST_READ = 2000
DESCRIPTION = "Does one particular task of the project, with all of its checks. Use it when that task comes up. " * 3
BODY = "1. A step that takes a line to explain, and names the script that it runs.\n" * 60


def write_skills(host: Machine, count: int) -> None:
    for number in range(count):
        folder = host.workspace / ".agents/skills" / f"project-task-{number}"
        folder.mkdir(parents=True)
        (folder / "SKILL.md").write_text(f"---\nname: {folder.name}\ndescription: {DESCRIPTION}\n---\n{BODY}")


def start(host: Machine) -> Run:
    return host.run("run", "go", script=[says("Done.")])


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("--skills", type=int, default=500, help="from 200; the targets are for 500")
    flags.add_argument("--runs", type=int, default=15)
    options = flags.parse_args()
    count = options.skills
    with machine(options.tenon) as bare, machine(options.tenon) as host:
        write_skills(host, count)
        loads = [calls("skill", name=f"project-task-{number}") for number in range(100, 109)]
        loaded = host.run("run", "go", script=[*loads, says("Done.")])
        assert all("1. A step" in result for result in loaded.tool_results()), loaded.tool_results()
        assert ("entries are read" in loaded.stderr) if count > MOST_READ else not loaded.stderr, loaded.stderr
        # In turns, so that other load on the machine weighs on both alike.
        pairs = [(start(bare), start(host)) for _ in range(options.runs)]

    without, with_skills = (median(run.first_request_ms() for run in runs) for runs in zip(*pairs, strict=True))
    report("to the first request with no skills, ms", without)
    report(f"to the first request with {count} skills, ms", with_skills)
    report("  of which the skills, ms", with_skills - without, 30)
    plain, full = pairs[-1]
    report("memory that they add, MB", full.exchanges[0].resident_mb - plain.exchanges[0].resident_mb, 10)
    report("what they add to the first request, KB", (len(full.last_request) - len(plain.last_request)) / 1e3, 13)
    report("a step that loads one, ms", median(loaded.step_ms()))


if __name__ == "__main__":
    main()
