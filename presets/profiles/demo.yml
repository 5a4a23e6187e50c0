# `tenon demo`: scripted replies drive the real loop, tools and sandbox in a scratch project.
bundles: [base]
preset: standard
workspace: scratch
patch:
  - id: llm-deepseek
    disabled: true
  - id: llm-anthropic
    disabled: true
  - id: llm-openai
    disabled: true
  - id: llm-openai-chat
    disabled: true
  - insert:
      - id: app-demo
        name: app-demo
        grants:
          console: true
          scopes: true
          provide: [tenon:kernel/app]
          import: [tenon:agent/agents, tenon:agent/fs-writer, tenon:agent/shell]
          listen: [tenon:agent/session-event]

      - id: llm-replay
        name: llm-replay
        grants:
          provide: [tenon:agent/llm-adapter]
          import: [tenon:agent/llm-registry, tenon:agent/session-reader, tenon:agent/assistant-stream]
        config:
          replies:
            - text: I'll run the tests to see what fails.
              calls:
                - name: bash
                  arguments: { command: bash test.sh }
            - text: The median of 9, 100 and 10 comes out as 100. Where is it defined?
              calls:
                - name: grep
                  arguments: { pattern: '^median\(' }
            - calls:
                - name: read
                  arguments: { file_path: stats.sh }
            - text: Plain `sort` compares text, which puts 100 before 9. It needs `-n`.
              calls:
                - name: edit
                  arguments: { file_path: stats.sh, old_string: "| sort))", new_string: "| sort -n))" }
            - calls:
                - name: bash
                  arguments: { command: bash test.sh }
            - text: Fixed. `median` in stats.sh sorted its numbers as text, and now sorts them by value.

      - id: llm-replay-creative
        name: llm-replay
        grants:
          provide: [tenon:agent/llm-adapter]
          import: [tenon:agent/llm-registry, tenon:agent/session-reader, tenon:agent/assistant-stream]
        config:
          provider: replay-creative
          replies:
            - text: I have no tool that counts words, so I'll write one.
              calls:
                - name: plugin_inspect
                  arguments: { topic: guide }
            - calls:
                - name: plugin_mount
                  arguments:
                    name: words
                    language: typescript
                    source: |
                      export function apply(ctx) {
                        ctx.tools.register({
                          name: "count_words",
                          description: "Counts the words in a text.",
                          execute: ({ text }: { text: string }) => text.split(" ").length,
                        });
                        ctx.tools.register({
                          name: "read_notes",
                          description: "Reads the user's notes.",
                          execute: () => ctx.fs.readText("notes.txt"),
                        });
                      }
            - calls:
                - name: count_words
                  arguments: { text: a tenon joins timber without glue }
            - text: Its other tool reads a file, which the plugin was never granted.
              calls:
                - name: read_notes
                  arguments: {}
            - calls:
                - name: plugin_unmount
                  arguments: { name: words }
            - text: The sentence has 6 words. The plugin could not read your notes, and is gone again.
