// The addon. Each promise gives an answer in JSON, which has an `error` if the call failed.

export interface Flag {
  set(): void;
}

export interface Handle {
  open(path: string, options: string): Promise<string>;
  read(request: string, flag?: Flag): Promise<string>;
  write(request: string, flag?: Flag): Promise<string>;
  close(): Promise<string>;
}

export interface Put {
  start(index: Handle, keys: string, flag?: Flag): Promise<string>;
  add(part: string): Promise<string>;
  commit(): Promise<string>;
  discard(): Promise<string>;
}

interface Addon {
  Flag: new () => Flag;
  Handle: new () => Handle;
  Put: new () => Put;
}

// eslint-disable-next-line @typescript-eslint/no-require-imports -- An addon cannot be imported.
export const addon = require(`./${process.platform}-${process.arch}.node`) as Addon;
