@file:JvmName("Assets")

package lissom.android

import android.content.Context
import android.content.res.AssetManager
import lissom.Defaults
import lissom.Model
import java.io.File
import java.io.FileNotFoundException
import java.nio.channels.FileChannel

/** An asset that is stored uncompressed is mapped into memory, and any other is read. */
public fun AssetManager.model(path: String): Model {
    val stored = try {
        openFd(path)
    } catch (_: FileNotFoundException) {
        return Model(open(path).use { it.readBytes() })
    }
    return stored.use {
        it.createInputStream().use { file ->
            Model(file.channel.map(FileChannel.MapMode.READ_ONLY, stored.startOffset, stored.length))
        }
    }
}

/**
 * Call it once, off the main thread, before making a landmarker or a graph. The default models then come
 * from the `lissom` folder of the assets, which the AAR fills, and compiled shaders go to the code cache.
 */
public fun Context.setUpLissom() {
    Defaults.useModelDirectory(unpackAssets("lissom"))
    Defaults.gpuCacheDirectory = File(codeCacheDir, "lissom-gpu")
}

/**
 * Makes the assets under [folder] into files, since graphs read models and subgraphs by path, and returns
 * a root for `GraphOptions.roots`. Android clears the copies when the app is updated.
 */
public fun Context.unpackAssets(folder: String): File {
    val target = File(codeCacheDir, "lissom-assets/$folder")
    assets.list(folder)?.forEach { unpackAssets("$folder/$it") }
    if (!target.exists()) {
        target.parentFile?.mkdirs()
        assets.open(folder).use { source ->
            // Renamed once it is whole, in case the app is stopped meanwhile.
            val partial = File.createTempFile("asset", null, target.parentFile)
            partial.outputStream().use { source.copyTo(it) }
            check(partial.renameTo(target)) { "cannot write $target" }
        }
    }
    return target
}
