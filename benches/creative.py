#!/usr/bin/env python3
"""Times `plugin_mount` up to the next model request, and watches memory over mounts and unmounts."""

from statistics import median

from harness import Machine, Reply, calls, machine, parser, report, says

ROUNDS = 1000


def typescript(number: int) -> Reply:
    source = f"""export function apply(ctx) {{
      const execute = (args: {{ n: number }}) => args.n + {number};
      ctx.tools.register({{ name: "add", description: "Adds.", execute }});
    }}"""
    return calls("plugin_mount", name="adder", language="typescript", source=source)


def rust(number: int) -> Reply:
    source = f"""use tenon_sdk::{{Result, Scope, Tool, types::Output}};
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Args {{ n: u32 }}
    struct Add;
    impl Tool for Add {{
        const NAME: &str = "add";
        const DESCRIPTION: &str = "Adds.";
        type Args = Args;
        async fn run(_: &Scope, args: Args) -> Result<Output> {{ Ok(Output::text((args.n + {number}).to_string())) }}
    }}
    tenon_sdk::plugin!(tools: [Add]);"""
    return calls("plugin_mount", name="adder", language="rust", source=source)


def mount_ms(box: Machine, mounts: list[Reply]) -> list[float]:
    script = [reply for mount in mounts for reply in (mount, calls("add", n=1000))]
    run = box.run("run", "--preset", "creative", "go", script=[*script, says("done")])
    for number, result in enumerate(run.tool_results()[1::2]):
        assert str(1000 + number) in result, result
    return run.step_ms()[::2]


def main() -> None:
    with machine(parser(__doc__).parse_args().tenon) as box:
        first, *later = mount_ms(box, [typescript(number) for number in range(21)])
        report("TypeScript mount, first in the process, ms", first, at_most=50)
        report("TypeScript mount, later, ms", median(later), at_most=50)

        unmount = calls("plugin_unmount", name="adder")
        script = [reply for number in range(ROUNDS) for reply in (typescript(number), unmount)]
        run = box.run("run", "--preset", "creative", "go", script=[*script, says("done")])
        assert sum("Unmounted" in result for result in run.tool_results()) == ROUNDS
        for rounds in (10, 100, 500, ROUNDS):
            report(f"memory after {rounds} mounts and unmounts, MB", run.exchanges[2 * rounds].resident_mb)
        report("the conversation by then, MB", len(run.last_request) / 2**20)

        first, *later = mount_ms(box, [rust(number) for number in range(6)])
        report("Rust mount, with the SDK's first build, s", first / 1e3)
        report("Rust mount, warm, s", median(later) / 1e3, at_most=3)


if __name__ == "__main__":
    main()
