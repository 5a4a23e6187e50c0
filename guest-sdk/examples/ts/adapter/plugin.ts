// A model adapter: the provider `parrot`, which shouts back what the user last said.
import type { Ctx, Message } from "tenon";

export async function apply(ctx: Ctx) {
  ctx.provide("llm-adapter", {
    async send({ surface }) {
      // A request carries no messages. It names a range of the log, which is read in pages.
      const messages: Message[] = [];
      while (messages.length < surface.length) {
        for (const [, message] of await ctx.sessionReader.surface(surface, messages.length)) messages.push(message);
      }
      const said = messages.findLast((message) => message.source.kind === "user")?.content ?? [];
      const text = said.map((block) => (block.tag === "text" ? block.val.toUpperCase() : "")).join("");

      await ctx.assistantStream.streamed([{ tag: "text", val: text }]);
      return { tag: "replied", val: { content: [{ tag: "text", val: text }], stop: "end-turn" } };
    },
  });
  await ctx.llmRegistry.register({ name: "parrot", aliases: [], defaultModel: "loud", rank: 100 });
}
