/** What `src/host.rs` gives each part of the library. */
interface Host {
  context(): import("tenon").Ctx;
  load(part: "text"): { join(chunks: Uint8Array[]): Uint8Array };
  /** The interface that the script spells so. Throws if the plugin was not built to serve it. */
  live(spelling: string): string;
  disposer(dispose: () => void | Promise<void>): import("tenon").Disposer;
  /** Notes about the call that is being served. */
  locals(): { callId?: string } | undefined;
  /** Makes that call wait for a promise, and fail with it. */
  hold(promise: Promise<unknown>): void;
  describe(thrown: unknown): string;
  log(level: "error" | "warn" | "info" | "debug", text: string): void;
  encode(text: string): Uint8Array;
  decode(bytes: Uint8Array): string;
  /** False if it was woken. */
  sleep(id: number, milliseconds: number): Promise<boolean>;
  wake(id: number): void;
  send(
    request: { method: string; url: string; headers: [string, string][]; idleTimeoutMs: number },
    body?: string | Uint8Array,
  ): Promise<HostResponse>;
  /** Scheme, all up to the host, host, `:port`, path, `?query` and `#fragment`. */
  parseUrl(url: string, base?: string): [string, string, string, string, string, string, string] | undefined;
}

interface HostResponse {
  status(): number;
  headers(): [string, string][];
  read(): Promise<Uint8Array>;
  dispose(): void;
}
