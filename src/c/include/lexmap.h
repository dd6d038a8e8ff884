/* lexmap: a persistent, embedded full-text index.
 *
 * Requests and answers are JSON objects in UTF-8, which docs/serve.md describes. A failure is an
 * answer with a member "error", which has a "kind" and a "message". The library prints nothing and
 * installs no signal handler.
 */
#ifndef LEXMAP_H
#define LEXMAP_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An open index. Any number of threads may use one at once. */
typedef struct lexmap lexmap;

/* Opens the index in the folder `path`, or creates it.
 *
 * `options_json` is NULL or an object such as {"keyword": ["tag"]}.
 * On failure it returns NULL. If `error_json` is not NULL, it then gets {"error": {...}}, for
 * lexmap_free; after a success it gets NULL. */
lexmap *lexmap_open(const char *path, const char *options_json, char **error_json);

/* Answers the request in the `length` bytes at `json`, which need not end with a zero.
 *
 * The answer is never NULL, ends with a zero, and is for lexmap_free. A change is durable once it is
 * answered. */
char *lexmap_request(lexmap *index, const char *json, size_t length);

/* Cancels the requests that other threads are running on `index` and whose "id" is the JSON value
 * `id_json`, such as "7". Each soon fails with the kind "cancelled", unless it finishes first.
 *
 * Returns their number, which is 0 if no such request has started. */
size_t lexmap_cancel(lexmap *index, const char *id_json);

/* Frees an answer or an error. It may have been written into. NULL is allowed. */
void lexmap_free(char *json);

/* Waits for the index's background merges, and frees it. It leaves no thread behind.
 *
 * No other call may be using `index`, then or later. NULL is allowed. */
void lexmap_close(lexmap *index);

/* The library's version, such as "0.3.0". The text is static, and is not to be freed. */
const char *lexmap_version(void);

#ifdef __cplusplus
}
#endif

#endif
