/* Starts a VM, calls it from this thread and from another, and ends it. */

#include <jni.h>
#include <pthread.h>
#include <stdio.h>

static JavaVM *vm;

static void print_property(JNIEnv *env, const char *name) {
    jclass system = (*env)->FindClass(env, "java/lang/System");
    jmethodID get = (*env)->GetStaticMethodID(env, system, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;");
    jstring value = (*env)->CallStaticObjectMethod(env, system, get, (*env)->NewStringUTF(env, name));
    puts((*env)->GetStringUTFChars(env, value, NULL));
}

static void *visit(void *name) {
    JNIEnv *env;
    if ((*vm)->AttachCurrentThread(vm, (void **)&env, NULL) == JNI_OK) {
        print_property(env, name);
        (*vm)->DetachCurrentThread(vm);
    }
    return NULL;
}

int main(void) {
    JavaVMOption option = {.optionString = "-Dhost=C"};
    JavaVMInitArgs arguments = {.version = JNI_VERSION_10, .nOptions = 1, .options = &option};
    JNIEnv *env;
    pthread_t other;
    if (JNI_CreateJavaVM(&vm, (void **)&env, &arguments) != JNI_OK) return 1;
    print_property(env, "java.vm.vendor");
    pthread_create(&other, NULL, visit, "host");
    pthread_join(other, NULL);
    return (*vm)->DestroyJavaVM(vm);
}
