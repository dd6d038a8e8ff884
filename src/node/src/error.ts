import type { Failure } from "./protocol";

/** What every call rejects with, unless it is the error of your own iterable. */
export class LexmapError extends Error {
  override readonly name = "LexmapError";
  readonly kind: Failure["kind"];
  /** For the kind `syntax`, where in the text the fault is. */
  readonly offset?: number;

  constructor({ kind, message, offset }: Failure, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
    if (offset !== undefined) this.offset = offset;
  }
}

export function invalid(message: string): LexmapError {
  return new LexmapError({ kind: "invalid_input", message });
}
