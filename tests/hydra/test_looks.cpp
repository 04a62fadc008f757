// Feeds materials, subsets, lights and a camera to the observer through live edits, and after each
// compares primrow's picture with the one that its own reader gives of the edited layer.

#include <primrow/observer.h>

#include <pxr/usd/usd/attribute.h>
#include <pxr/usd/usd/relationship.h>
#include <pxr/usd/usd/stage.h>
#include <pxr/usdImaging/usdImaging/sceneIndices.h>
#include <pxr/usdImaging/usdImaging/stageSceneIndex.h>

#include <iostream>

PXR_NAMESPACE_USING_DIRECTIVE
using namespace primrow;

namespace {

using Picture = std::vector<uint8_t>;

/// A warning is a failure.
Picture Render(PrimrowRuntime *runtime) {
    PrimrowRenderSettings settings{};
    settings.size = sizeof settings;
    settings.width = 48;
    settings.height = 24;
    settings.camera = "/Eye";
    settings.no_shadows = true;
    const uint8_t *pixels;
    size_t count;
    Check(primrow_runtime_render(runtime, &settings, &pixels, &count));
    const Picture picture(pixels, pixels + count);

    const PrimrowWarning *warnings;
    Check(primrow_runtime_warnings(runtime, &warnings, &count));
    if (count > 0) {
        throw std::runtime_error(std::string(warnings->path) + ": " + warnings->message);
    }
    return picture;
}

/// The channels that differ by more than rounding.
size_t Differences(const Picture &a, const Picture &b) {
    size_t count = 0;
    for (size_t i = 0; i < a.size(); i++) {
        count += i >= b.size() || std::abs(a[i] - b[i]) > 2;
    }
    return count;
}

} // namespace

int main(int argc, char **argv) try {
    if (argc != 2) {
        throw std::runtime_error("usage: test_looks FILE");
    }
    UsdImagingCreateSceneIndicesInfo info;
    const UsdStageRefPtr stage = info.stage = UsdStage::Open(SdfLayer::OpenAsAnonymous(argv[1]));
    const UsdImagingSceneIndices indices = UsdImagingCreateSceneIndices(info);
    double time = 0;
    indices.stageSceneIndex->SetTime(time);
    Observer observer(indices.finalSceneIndex);
    const auto device = Make<PrimrowDevice>(primrow_device_open, nullptr);
    const auto runtime =
        Make<PrimrowRuntime>(primrow_runtime_new, observer.Scene(), device.get(), nullptr);

    bool hasFailed = false;
    Picture last;
    // Every step must also change the picture, or it would prove nothing.
    const auto compare = [&](const char *step) {
        indices.stageSceneIndex->ApplyPendingUpdates();
        observer.Flush();
        const Picture actual = Render(runtime.get());

        stage->GetRootLayer()->Export("looks.usda");
        const auto file = Make<PrimrowScene>(primrow_scene_open, "looks.usda");
        Check(primrow_scene_set_time(file.get(), time));
        const auto reader =
            Make<PrimrowRuntime>(primrow_runtime_new, file.get(), device.get(), nullptr);
        const size_t wrong = Differences(actual, Render(reader.get()));
        const size_t changed = Differences(actual, last);
        std::cout << step << ": " << changed << " changed, " << wrong << " wrong" << std::endl;
        hasFailed |= wrong > 0 || changed == 0;
        last = actual;
    };
    const auto set = [&](const char *path, const auto &value) {
        stage->GetAttributeAtPath(SdfPath(path)).Set(value);
    };

    compare("the start");
    indices.stageSceneIndex->SetTime(time = 10);
    compare("a later colour and lens");
    set("/Wall/Patch.indices", VtIntArray{0, 2});
    compare("a subset's faces");
    set("/Lamp.inputs:shaping:cone:angle", 30.0f);
    compare("a light's cone");
    set("/Looks/Plain/Surface.inputs:roughness", 0.9f);
    compare("a material's value");
    stage->RemovePrim(SdfPath("/Wall/Patch"));
    compare("a removed subset");
    stage->GetRelationshipAtPath(SdfPath("/Wall.material:binding"))
        .SetTargets({SdfPath("/Looks/Painted")});
    compare("a binding");
    return hasFailed;
} catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << std::endl;
    return 1;
}
