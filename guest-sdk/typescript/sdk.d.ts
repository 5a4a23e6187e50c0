// What a script plugin can use. `tenon plugin types` prints this with the types of `tenon:agent`.
//
// From the WIT: names are camelCase, a variant is `{ tag, val }`, an option may be undefined, and an
// error is thrown as an `Error` with a `code`, such as DENIED, UNAVAILABLE, CANCELLED or FS_NOT_FOUND.
declare module "tenon" {
  /** The first parameter of `apply(ctx, config)`. */
  interface Ctx extends Calls {
    tools: Calls["tools"] & {
      register<Args>(tool: Tool<Args>): Disposer;
      /** Runs any tool of the agent and returns its text. A failed call throws. */
      call(name: string, args?: unknown): Promise<string>;
    };
    prompt: Calls["prompt"] & { section(section: PromptSection): Disposer };
    fs: Calls["fs"] & {
      readText(path: string): Promise<string>;
      writeText(path: string, text: string): Promise<void>;
    };
    /** Write the name out in quotes, here and in `provide`. */
    on<Name extends keyof Listeners>(event: Name, listener: Listeners[Name]): Disposer;
    provide<Name extends keyof Provided>(name: Name, functions: Provided[Name]): Disposer;
    /** Runs a module that `tenon:host/compiler.translate` made, as part of this plugin, and gives its exports. */
    evaluate(script: string): Promise<Json>;
    /** Whom the running code works for. Every call that it makes is lent this scope. */
    readonly scope: Scope;
    /** While serving a call to a service, the plugin that made it. */
    readonly caller: Plugin | undefined;
  }

  interface Tool<Args> {
    name: string;
    description: string;
    /** A JSON Schema whose type is `object`. Arguments are checked against it. */
    parameters?: Json;
    /** Calls may overlap with those of other such tools. */
    concurrent?: boolean;
    /** Returns a string or any JSON value. What it throws becomes the tool's error. */
    execute(args: Args, call: ToolCall): unknown;
  }

  /** Sections are sorted by `order`, which is 100 by default. */
  type PromptSection = { name: string; text: string; order?: number };

  /** `export const manifest`, written out, for what cannot be read off the code. */
  interface Manifest {
    version?: string;
    /** Lower runs earlier among the listeners of an event. */
    priority?: number;
    /** Interfaces that it calls under a computed name, such as `"session-reader"`. */
    import?: string[];
    /** Services that it starts without. They throw UNAVAILABLE while they are missing. */
    optional?: string[];
    /** The origins that it fetches from, where the calls do not spell them out. */
    http?: string[];
    /** Grants that a provider defines, such as `{ append: ["todo/*"] }`. */
    allow?: Record<string, string[]>;
  }

  /** It lasts until it is disposed of, or the plugin goes. */
  interface Handle extends Disposable, AsyncDisposable {
    dispose(): Awaitable<void>;
  }
  type Disposer = Handle & (() => Awaitable<void>);
  /** A resource that the script provides: its methods and a disposer, or a disposer alone. */
  type Implementation<T> = Omit<T, keyof Handle> & (Partial<Handle> | (() => unknown));
  /** The rest of a waterfall. Arguments that are left out stay as they were. */
  type Next<Args extends unknown[], Result> = (...changed: Partial<Args>) => Promise<Result>;
  type Awaitable<T> = T | Promise<T>;
  // oxlint-disable-next-line no-explicit-any
  type Json = any;

  interface Scope {
    /** The ids of this place and those around it, nearest first. */
    lineage(): number[];
    ceiling(): { workspace: string; temp: string; writable: string[]; network: boolean; sandboxed: boolean };
    narrow(writable: string[], network: boolean): Scope;
    cancellable(): [Scope, Canceller];
    nest(): [Scope, Canceller];
    isCancelled(): boolean;
    cancelled(): Promise<void>;
    settled(): Promise<void>;
    /** Runs `work`, and all that it awaits, in this scope. */
    run<T>(work: () => T): T;
  }
  /** Disposing of it cancels too. */
  type Canceller = Handle & { cancel(): void };
  interface Plugin {
    id(): string;
    place(): number;
    isActive(): boolean;
    may(grant: string, value: string): Promise<void>;
  }
}

// The globals, beside those of ECMAScript. There is no `Intl`, `process` or `require`.
declare const console: Record<"error" | "warn" | "info" | "log" | "debug", (...values: unknown[]) => void>;
declare function setTimeout<A extends unknown[]>(run: (...args: A) => unknown, ms?: number, ...args: A): number;
declare const setInterval: typeof setTimeout;
declare function clearTimeout(id: number | undefined): void;
declare const clearInterval: typeof clearTimeout;
declare function queueMicrotask(task: () => void): void;
declare function structuredClone<T>(value: T): T;
declare function atob(base64: string): string;
declare function btoa(bytes: string): string;
declare class TextEncoder {
  encode(text?: string): Uint8Array;
}
declare class TextDecoder {
  decode(bytes?: Uint8Array | ArrayBuffer, options?: { stream?: boolean }): string;
}

/** Needs the `http` grant for the origin. */
declare function fetch(url: string | URL, init?: RequestInit): Promise<Response>;
interface RequestInit {
  method?: string;
  headers?: Iterable<[string, string]> | Record<string, string>;
  body?: string | Uint8Array | URLSearchParams;
  redirect?: "follow" | "manual";
  signal?: AbortSignal;
}
interface Response {
  url: string;
  status: number;
  ok: boolean;
  headers: Headers;
  body: AsyncIterable<Uint8Array>;
  text(): Promise<string>;
  json(): Promise<import("tenon").Json>;
  bytes(): Promise<Uint8Array>;
  arrayBuffer(): Promise<ArrayBuffer>;
}
declare class Headers {
  constructor(from?: RequestInit["headers"]);
  get(name: string): string | null;
  has(name: string): boolean;
  set(name: string, value: string): void;
  append(name: string, value: string): void;
  delete(name: string): void;
  [Symbol.iterator](): Iterator<[string, string]>;
}
declare class URLSearchParams extends Headers {
  constructor(from?: string | RequestInit["headers"]);
  getAll(name: string): string[];
  toString(): string;
}
declare class URL {
  constructor(url: string | URL, base?: string | URL);
  readonly href: string;
  readonly origin: string;
  readonly host: string;
  readonly searchParams: URLSearchParams;
  protocol: string;
  hostname: string;
  port: string;
  pathname: string;
  search: string;
  hash: string;
  toString(): string;
}
declare class AbortController {
  readonly signal: AbortSignal;
  abort(reason?: unknown): void;
}
declare class AbortSignal {
  static timeout(ms: number): AbortSignal;
  readonly aborted: boolean;
  readonly reason: unknown;
  throwIfAborted(): void;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}
