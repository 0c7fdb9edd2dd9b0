/* Creates a JVM on the process's first thread, holds 30,000 mappings, and calls Java from that thread and
 * from short-lived ones. Usage: embed LIBJVM CLASS_PATH_OPTION SECONDS */
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used))

enum { MAPPINGS = 30000 };

static JavaVM *vm;
static volatile int sink;

KEPT void call_java(JNIEnv *env, const char *method)
{
    jclass class = (*env)->FindClass(env, "Embedded");

    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, method, "()V"));
    if ((*env)->ExceptionCheck(env))
        abort();
    (*env)->DeleteLocalRef(env, class);
}

KEPT void *on_attached_thread(void *unused)
{
    JNIEnv *env;

    if ((*vm)->AttachCurrentThread(vm, (void **)&env, NULL))
        abort();
    call_java(env, "interpreted");
    call_java(env, "compiled");
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

/* Goes deeper as time passes, so that the stack has to grow. */
KEPT void on_first_thread(JNIEnv *env, int depth)
{
    volatile char room[4096];

    room[0] = 1;
    if (depth) {
        on_first_thread(env, depth - 1);
    } else {
        call_java(env, "interpreted");
        call_java(env, "compiled");
    }
    sink += room[0];
}

static void make_mappings(void)
{
    size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, MAPPINGS * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    for (size_t i = 0; i < MAPPINGS; i += 2)
        if (mprotect(pages + i * page, page, PROT_READ))
            abort();
}

int main(int argc, char **argv)
{
    JavaVMOption options[] = {{argv[2], NULL},
                              {"-XX:CompileCommand=quiet", NULL},
                              {"-XX:CompileCommand=exclude,Embedded::interpreted", NULL}};
    JavaVMInitArgs arguments = {JNI_VERSION_1_8, 3, options, JNI_FALSE};
    void *library = argc == 4 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    JNIEnv *env;

    if (!library ||
        ((jint(*)(JavaVM **, JNIEnv **, void *))dlsym(library, "JNI_CreateJavaVM"))(&vm, &env, &arguments))
        return EXIT_FAILURE;
    make_mappings();
    puts("ready");
    fflush(stdout);

    time_t end = time(NULL) + strtol(argv[3], NULL, 10);
    for (int turn = 0; time(NULL) < end; turn++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, on_attached_thread, NULL))
            abort();
        on_first_thread(env, turn / 20 % 64);
        pthread_join(thread, NULL);
    }
    return EXIT_SUCCESS;
}
