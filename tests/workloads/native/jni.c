/* The native methods of Native.java. */
#include <dlfcn.h>
#include <jni.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define KEPT __attribute__((noinline, used))

static volatile long sink;

long bare_outer(long turns);
void bare_dead_end(long turns, void (*escape)(void));

static KEPT void burn(void)
{
    for (int i = 0; i < 1000000; i++)
        sink++;
}

JNIEXPORT void JNICALL Java_Native_overUntouchedPages(JNIEnv *env, jclass class)
{
    enum { PAGE = 1 << 16 };
    char buffer[3 * PAGE];

    /* The JVM has touched some of these pages to check for overflow. */
    madvise((void *)((unsigned long)(buffer + PAGE) & -(unsigned long)PAGE), PAGE, MADV_DONTNEED);
    burn();
    __asm__ volatile("" : : "r"(buffer) : "memory");
}

JNIEXPORT void JNICALL Java_Native_withoutUnwindTable(JNIEnv *env, jclass class)
{
    sink += bare_outer(1000000);
}

static jmp_buf resume;

static KEPT void escape(void)
{
    longjmp(resume, 1);
}

JNIEXPORT void JNICALL Java_Native_withoutWayOut(JNIEnv *env, jclass class)
{
    if (!setjmp(resume))
        bare_dead_end(1000000, escape);
}

JNIEXPORT void JNICALL Java_Native_callingBack(JNIEnv *env, jclass class, jint depth)
{
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "calledBack", "(I)V"),
                                 depth);
    sink++;
}

/* Each plugin lands at the address that the last one has just left. */
JNIEXPORT void JNICALL Java_Native_inPlugin(JNIEnv *env, jclass class, jstring path, jstring function)
{
    const char *path_text = (*env)->GetStringUTFChars(env, path, NULL);
    const char *function_text = (*env)->GetStringUTFChars(env, function, NULL);
    void *plugin = dlopen(path_text, RTLD_NOW);

    if (!plugin)
        abort();
    void (*run)(void) = (void (*)(void))dlsym(plugin, function_text);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
        run();
    dlclose(plugin);
    (*env)->ReleaseStringUTFChars(env, path, path_text);
    (*env)->ReleaseStringUTFChars(env, function, function_text);
}
