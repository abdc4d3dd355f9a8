/** Reads records, JavaBeans and the objects of other libraries as maps, lists and plain values. */
@NullMarked
package io.cdcwriter.internal.objects;

import org.jspecify.annotations.NullMarked;
