package io.cdcwriter.internal.objects;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Constructor;

/**
 * Loads an adapter once more, for a library that our own class loader lacks or has another copy of.
 * That happens where we are among a cluster's jars and the library is in a job's. The adapter then
 * is in a package of its own, so it may use only our public types.
 */
final class AdapterLoader extends ClassLoader {
  private final Class<?> adapter;

  private AdapterLoader(Class<?> adapter, Class<?> library) {
    super(library.getClassLoader());
    this.adapter = adapter;
  }

  /** Returns an adapter that works on the copy of the library to which this class belongs. */
  static Adapter create(Class<? extends Adapter> adapter, Class<?> library) {
    try {
      Class<?> linked =
          sees(adapter, library)
              ? adapter
              : new AdapterLoader(adapter, library).loadClass(adapter.getName());
      Constructor<? extends Adapter> constructor =
          linked.asSubclass(Adapter.class).getDeclaredConstructor();
      constructor.setAccessible(true);
      return constructor.newInstance();
    } catch (ReflectiveOperationException | LinkageError e) {
      throw new IllegalArgumentException("Cannot use this version of " + library.getName(), e);
    }
  }

  private static boolean sees(Class<?> adapter, Class<?> library) {
    try {
      return Class.forName(library.getName(), false, adapter.getClassLoader()) == library;
    } catch (ClassNotFoundException absent) {
      return false;
    }
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    if (name.startsWith(adapter.getName())) {
      Class<?> loaded = findLoadedClass(name);
      return loaded != null ? loaded : define(name);
    }
    return name.startsWith("io.cdcwriter.")
        ? Class.forName(name, false, adapter.getClassLoader())
        : super.loadClass(name, resolve);
  }

  private Class<?> define(String name) throws ClassNotFoundException {
    try (InputStream file = adapter.getResourceAsStream("/" + name.replace('.', '/') + ".class")) {
      if (file == null) {
        throw new ClassNotFoundException(name);
      }
      byte[] code = file.readAllBytes();
      return defineClass(name, code, 0, code.length);
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }
}
