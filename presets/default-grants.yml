# Added to every row: a plugin may offer tools, prompt sections and commands of its own.
import: [tenon:agent/tool-registry, tenon:agent/prompt-registry, tenon:agent/command-registry]
provide: [tenon:agent/tool, tenon:agent/command]
