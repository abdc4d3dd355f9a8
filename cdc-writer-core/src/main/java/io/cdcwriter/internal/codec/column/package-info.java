/** One strict encoder and decoder for each type, in the Native format. */
@NullMarked
package io.cdcwriter.internal.codec.column;

import org.jspecify.annotations.NullMarked;
