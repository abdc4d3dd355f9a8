/** The implementation, one package per stage. None of it is API. */
@NullMarked
package io.cdcwriter.internal;

import org.jspecify.annotations.NullMarked;
