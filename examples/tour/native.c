/* The C half of Native.java. */
#include <jni.h>

JNIEXPORT jint JNICALL Java_Native_callBack(JNIEnv *env, jclass cls, jstring note) {
    /* This local reference keeps the array alive until the function returns. */
    jintArray numbers = (*env)->NewIntArray(env, (*env)->GetStringLength(env, note) / 3);
    jmethodID answer = (*env)->GetStaticMethodID(env, cls, "answer", "([I)I");
    if (numbers == NULL || answer == NULL) {
        return 0;
    }
    return (*env)->CallStaticIntMethod(env, cls, answer, numbers);
}
