# Added to every row: a plugin may offer tools and prompt sections of its own.
import: [tenon:agent/tool-registry, tenon:agent/prompt-registry]
provide: [tenon:agent/tool]
