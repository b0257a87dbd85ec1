/* Embeds a JVM as an application server does, and ends its first thread. Takes: OPTIONS... -cp PATH CLASS */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<jni.h>)
#include <jni.h>

static void *run_java(void *argument)
{
    char **words = argument, class_path[4096];
    JavaVMOption options[32] = {{.optionString = class_path}};
    jint count = 1;
    for (; strcmp(*words, "-cp") != 0; words++)
        options[count++].optionString = *words;
    (void)snprintf(class_path, sizeof class_path, "-Djava.class.path=%s", words[1]);
    JavaVMInitArgs arguments = {JNI_VERSION_1_8, count, options, JNI_FALSE};
    __typeof__(JNI_CreateJavaVM) *create = dlsym(dlopen(LIBJVM, RTLD_NOW | RTLD_GLOBAL), "JNI_CreateJavaVM");
    JavaVM *vm = NULL;
    JNIEnv *env = NULL;
    if (!create || create(&vm, (void **)&env, &arguments) != JNI_OK)
        exit(1);
    jclass main_class = (*env)->FindClass(env, words[2]);
    jmethodID method = (*env)->GetStaticMethodID(env, main_class, "main", "([Ljava/lang/String;)V");
    (*env)->CallStaticVoidMethod(env, main_class, method, NULL);
    exit(1);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc < 4 || pthread_create(&thread, NULL, run_java, argv + 1) != 0)
        return 1;
    pthread_exit(NULL);
}
#endif
