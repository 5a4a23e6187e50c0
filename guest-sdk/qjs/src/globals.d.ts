/** Writes to `TENON_LOG` under the plugin's id. */
declare const console: Record<"error" | "warn" | "info" | "log" | "debug", (...parts: unknown[]) => void>;
