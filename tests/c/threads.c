/* One handle under several threads, with bad input and a cancelled wait. Usage: threads NEW LOCKED */
#define _POSIX_C_SOURCE 200809L

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <lexmap.h>

enum { THREADS = 4, PUTS = 40, SIGNALS = 32 };

static lexmap *shared;

static void check(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

static void expect(char *answer, const char *part) {
    if (!strstr(answer, part)) {
        fprintf(stderr, "wanted %s in %s\n", part, answer);
        exit(1);
    }
    answer[1] = '\0'; /* As a parser that works in place would. */
    lexmap_free(answer);
}

static char *ask(const char *json) { return lexmap_request(shared, json, strlen(json)); }

static void pause_briefly(void) { nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); }

static void *put_and_find(void *name) {
    char json[256];
    char total[32];
    for (int n = 1; n <= PUTS; n++) {
        snprintf(json, sizeof json, "{\"op\": \"put\", \"documents\": [{\"text\": \"Лампа\", \"by\": \"%s\"}]}",
                 (const char *)name);
        expect(ask(json), "\"committed\":1");
        snprintf(json, sizeof json, "{\"op\": \"search\", \"text\": \"лампы\", \"total\": true, \"filter\": \"by=%s\"}",
                 (const char *)name);
        snprintf(total, sizeof total, "\"total\":%d}", n);
        expect(ask(json), total);
    }
    return NULL;
}

static void threads_share_the_handle(void) {
    static char names[THREADS][2] = {"a", "b", "c", "d"};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        check(!pthread_create(&threads[i], NULL, put_and_find, names[i]), "a thread starts");
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    expect(ask("{\"op\": \"stats\"}"), "\"documents\":160,");
    expect(ask("{\"op\": \"merge\"}"), "\"segments\":1,");
}

static void bad_input_is_an_error(const char *folder) {
    const char *invalid = "\"kind\":\"invalid_input\"";
    char *error = NULL;
    check(!lexmap_open(NULL, NULL, &error), "a null path is refused");
    expect(error, invalid);
    check(!lexmap_open("\xff", NULL, &error), "a path that is not UTF-8 is refused");
    expect(error, "UTF-8");
    check(!lexmap_open(folder, "{\"keywrod\": []}", &error), "an unknown option is refused");
    expect(error, "keywrod");
    check(!lexmap_open(folder, "[", NULL), "the error may go unread");

    expect(lexmap_request(NULL, "{}", 2), invalid);
    expect(lexmap_request(shared, NULL, 0), invalid);
    expect(lexmap_request(shared, "{}", (size_t)-1), invalid);
    expect(ask("{\"op\": \"search\", \"text\": \"\xff\"}"), invalid);
    expect(ask("{\"op\": \"put\", \"documents\": [{\"text\": \"\xc3\"}]}"), invalid);
    expect(lexmap_request(shared, "{\"op\": \"check\"} and more", 15), "\"ok\":true");
    check(!lexmap_cancel(NULL, "1") && !lexmap_cancel(shared, NULL), "a null cancels nothing");
    lexmap_free(NULL);
    lexmap_close(NULL);
}

static void *wait_for_the_lock(void *unused) {
    (void)unused;
    return ask("{\"id\": [7], \"op\": \"delete\", \"everything\": true}");
}

/* The test's driver holds the lock of the index in `folder`. */
static void a_waiting_request_is_cancelled(const char *folder) {
    pthread_t thread;
    void *answer = NULL;
    shared = lexmap_open(folder, "{\"lock_timeout\": 3600000}", NULL);
    check(!pthread_create(&thread, NULL, wait_for_the_lock, NULL), "a thread starts");
    while (!lexmap_cancel(shared, "[ 7 ]")) {
        check(!lexmap_cancel(shared, "7"), "another id cancels nothing");
        pause_briefly();
    }
    pthread_join(thread, &answer);
    expect(answer, "\"kind\":\"cancelled\"");
    lexmap_close(shared);
}

static int thread_count(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) {
        return 1;
    }
    for (const struct dirent *task = readdir(tasks); task; task = readdir(tasks)) {
        count += task->d_name[0] != '.';
    }
    closedir(tasks);
    return count;
}

int main(int argc, char **argv) {
    static struct sigaction before[SIGNALS];
    char *error = argv[0];
    check(argc == 3, "the arguments are a new index and a locked one");
    for (int number = 1; number < SIGNALS; number++) {
        sigaction(number, NULL, &before[number]);
    }

    shared = lexmap_open(argv[1], "{\"keyword\": [\"by\"]}", &error);
    check(shared && !error, "the index opens");
    threads_share_the_handle();
    bad_input_is_an_error(argv[1]);
    lexmap_close(shared);
    a_waiting_request_is_cancelled(argv[2]);

    /* The kernel lists a thread for a moment after it has been joined. */
    for (int tries = 0; thread_count() > 1; tries++) {
        check(tries < 5000, "no thread is left");
        pause_briefly();
    }
    for (int number = 1; number < SIGNALS; number++) {
        struct sigaction after = before[number];
        sigaction(number, NULL, &after);
        check(after.sa_handler == before[number].sa_handler, "no signal's handler has changed");
    }
    puts(lexmap_version());
    return 0;
}
