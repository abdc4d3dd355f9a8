/** What a caller's object means, and its copy. */
@NullMarked
package io.cdcwriter.internal.codec.value;

import org.jspecify.annotations.NullMarked;
