/** The memory budget, and the recycling of large arrays. */
@NullMarked
package io.cdcwriter.internal.memory;

import org.jspecify.annotations.NullMarked;
