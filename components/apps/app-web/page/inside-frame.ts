// Runs first in a plugin's frame, and gives it `tenon`. docs/plugins/views.md describes it.

interface FrameContext {
  theme: "light" | "dark";
  language: string;
}

{
  const waiting = new Map<number, PromiseWithResolvers<unknown>>();
  const listeners: ((context: FrameContext) => void)[] = [];
  let context: FrameContext | undefined;
  let requests = 0;

  addEventListener("message", ({ source, data }) => {
    if (source !== parent) return;
    if (data.context) {
      context = data.context as FrameContext;
      document.documentElement.style.colorScheme = context.theme;
      for (const listener of listeners) listener(context);
    } else if ("error" in data) waiting.get(data.id)?.reject(new Error(data.error));
    else waiting.get(data.id)?.resolve(data.answer);
    waiting.delete(data.id);
  });

  const root = document.documentElement;
  new ResizeObserver(() => parent.postMessage({ height: Math.ceil(root.offsetHeight) }, "*")).observe(root);

  const tenon = {
    onContext(listener: (context: FrameContext) => void): void {
      listeners.push(listener);
      if (context) listener(context);
    },
    ask(request: unknown): Promise<unknown> {
      const pending = Promise.withResolvers();
      waiting.set(++requests, pending);
      parent.postMessage({ id: requests, request }, "*");
      return pending.promise;
    },
  };
  Object.assign(globalThis, { tenon });
}
