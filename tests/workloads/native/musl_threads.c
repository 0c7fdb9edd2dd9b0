/* Threads that keep an object in a pthread key, as a JVM keeps its Thread. The object is a pointer to the
 * thread's id. Each prints its id, its thread pointer, the object, and an address in its stack. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 3, LIFETIME_SECONDS = 600 };

static pthread_key_t unrelated, key;
static pthread_barrier_t started;

static void *run(void *unused)
{
    static pid_t ids[THREADS], *objects[THREADS];
    static _Atomic int count;
    int index = count++;

    ids[index] = gettid();
    objects[index] = &ids[index];
    pthread_setspecific(key, &objects[index]);
    printf("%d %p %p %p\n", ids[index], __builtin_thread_pointer(), (void *)&objects[index], (void *)&index);
    pthread_barrier_wait(&started);
    sleep(LIFETIME_SECONDS);
    return unused;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_key_create(&unrelated, NULL);
    pthread_key_create(&key, NULL);
    pthread_barrier_init(&started, NULL, THREADS + 1);
    pthread_attr_init(&attributes);
    for (size_t i = 0; i < THREADS; i++) {
        pthread_attr_setstacksize(&attributes, (i + 1) * 300000);
        pthread_create(&thread, &attributes, run, NULL);
    }
    pthread_barrier_wait(&started);
    puts("ready");
    fflush(stdout);
    sleep(LIFETIME_SECONDS);
    return EXIT_SUCCESS;
}
