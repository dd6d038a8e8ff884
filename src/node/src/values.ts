// The values that JavaScript has where the protocol has JSON's.

/** A document's id. A number stands for its digits. */
export type Id = string | number | bigint;

/** A value that a filter compares. */
export type Scalar = string | number | bigint | boolean | Date;

export type Floats = readonly number[] | Float32Array | Float64Array;

/** A document to put: an object of strings, numbers, dates, vectors, and lists and objects of those. */
export type Input = object;

/** A value that the index gives back. An integer past 2^53 is a `bigint`, and a date is ISO 8601 text. */
export type Value = string | number | bigint | boolean | null | Value[] | Stored;

export interface Stored {
  [field: string]: Value;
}
