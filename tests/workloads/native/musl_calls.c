/* Keeps two threads busy in libc for a time, below and above functions of its own. Usage: musl_calls SECONDS.
 */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WORDS = 500, WORD_SIZE = 32 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static time_t end;

__attribute__((noinline)) static int compare(const void *a, const void *b)
{
    return -strcmp(*(char *const *)a, *(char *const *)b);
}

__attribute__((noinline)) static double sort_words(int seed)
{
    char *words[WORDS], text[WORD_SIZE];
    double sum = 0;

    for (int i = 0; i < WORDS; i++) {
        snprintf(text, sizeof(text), "%.9g", sin(seed + i) * exp(i % 20));
        words[i] = strdup(text);
    }
    qsort(words, WORDS, sizeof(*words), compare);
    for (int i = 0; i < WORDS; i++) {
        sum += strtod(words[i], NULL);
        free(words[i]);
    }
    return sum;
}

__attribute__((noinline)) static void *work(void *sum)
{
    for (int round = 0; time(NULL) < end; round++) {
        double part = sort_words(round);
        pthread_mutex_lock(&mutex);
        *(double *)sum += part;
        nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t other;
    double sum = 0;

    end = time(NULL) + strtol(argv[argc - 1], NULL, 10);
    pthread_create(&other, NULL, work, &sum);
    work(&sum);
    pthread_join(other, NULL);
    return isnan(sum) ? EXIT_FAILURE : EXIT_SUCCESS;
}
