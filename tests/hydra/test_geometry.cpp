// Feeds UsdImaging to the observer through changes of time and live edits, and
// after each compares the geometry with what primrow's own reader makes of the
// edited layer.
//
//   observer  meshes, curves and instancers, with no plugin
//   adapter   hair, which the adapter passes through and the observer's runtime
//   deforms plugin    hair, which reaches the observer deformed by the plugin's
//   scene index

#include "draws.h"

#include <primrow/observer.h>

#include <pxr/imaging/hd/sceneIndexPluginRegistry.h>
#include <pxr/usd/sdf/copyUtils.h>
#include <pxr/usd/usd/attribute.h>
#include <pxr/usd/usd/relationship.h>
#include <pxr/usd/usd/stage.h>
#include <pxr/usdImaging/usdImaging/sceneIndices.h>
#include <pxr/usdImaging/usdImaging/stageSceneIndex.h>

#include <iostream>

PXR_NAMESPACE_USING_DIRECTIVE
using namespace primrow;

namespace {

class Rig {
public:
    Rig(const std::string &mode, const std::string &file)
        : _stage(UsdStage::Open(SdfLayer::OpenAsAnonymous(file))), _copy(mode + ".usda"),
          _device(Make<PrimrowDevice>(primrow_device_open, nullptr)) {
        UsdImagingCreateSceneIndicesInfo info;
        info.stage = _stage;
        _indices = UsdImagingCreateSceneIndices(info);
        _indices.stageSceneIndex->SetTime(_time);

        HdSceneIndexBaseRefPtr scene = _indices.finalSceneIndex;
        if (mode == "plugin") {
            scene = HdSceneIndexPluginRegistry::GetInstance().AppendSceneIndicesForRenderer("Any",
                                                                                            scene);
        }
        _observer.emplace(scene);
        _runtime =
            Make<PrimrowRuntime>(primrow_runtime_new, _observer->Scene(), _device.get(), nullptr);
        _isDeformedUpstream = mode == "plugin";
    }

    void Play(double time) {
        _indices.stageSceneIndex->SetTime(_time = time);
        Compare("time " + TfStringify(time));
    }

    UsdPrim Prim(const char *path) const { return _stage->GetPrimAtPath(SdfPath(path)); }

    template <class T>
    void Set(const char *path, const T &value, UsdTimeCode time = UsdTimeCode::Default()) {
        _stage->GetAttributeAtPath(SdfPath(path)).Set(value, time);
    }

    void Target(const char *path, const SdfPathVector &targets) {
        Prim(SdfPath(path).GetPrimPath().GetText())
            .CreateRelationship(SdfPath(path).GetNameToken())
            .SetTargets(targets);
    }

    void Copy(const char *from, const char *to) {
        SdfCopySpec(_stage->GetRootLayer(), SdfPath(from), _stage->GetRootLayer(), SdfPath(to));
    }

    void Remove(const char *path) { _stage->RemovePrim(SdfPath(path)); }

    /// Every step must also change what is drawn, or it would prove nothing.
    void Compare(const std::string &step) {
        _indices.stageSceneIndex->ApplyPendingUpdates();
        _observer->Flush();
        const Draws actual = ReadDraws(_runtime.get());

        _stage->GetRootLayer()->Export(_copy);
        const auto file = Make<PrimrowScene>(primrow_scene_open, _copy.c_str());
        Check(primrow_scene_set_time(file.get(), _time));
        const auto reader =
            Make<PrimrowRuntime>(primrow_runtime_new, file.get(), _device.get(), nullptr);

        std::string problem = Differences(actual, ReadDraws(reader.get()));
        if (problem.empty() && Differences(actual, _last).empty()) {
            problem = " nothing changed";
        }
        if (_isDeformedUpstream && _DeformedHere() > 0) {
            problem += " the hair was not deformed by the plugin";
        }
        std::cout << step << ": " << actual.size() << " draws" << problem << std::endl;
        hasFailed |= !problem.empty();
        _last = actual;
    }

    bool hasFailed = false;

private:
    size_t _DeformedHere() const {
        const PrimrowDeformed *prims;
        size_t count;
        Check(primrow_runtime_read_deformed(_runtime.get(), 0, &prims, &count));
        return count;
    }

    UsdStageRefPtr _stage;
    std::string _copy;
    UsdImagingSceneIndices _indices;
    std::optional<Observer> _observer;
    Owned<PrimrowDevice> _device;
    Owned<PrimrowRuntime> _runtime;
    double _time = 0;
    bool _isDeformedUpstream;
    Draws _last;
};

void EditGeometry(Rig &rig) {
    rig.Set("/World/Quad.points", VtVec3fArray{{0, 0, 0}, {3, 0, 0}, {3, 3, 0}, {0, 3, 1}}, 10);
    rig.Compare("a time sample");
    rig.Set("/World/Quad.faceVertexCounts", VtIntArray{3});
    rig.Set("/World/Quad.faceVertexIndices", VtIntArray{0, 2, 3});
    rig.Compare("a mesh's topology");
    rig.Set("/World/Strands.curveVertexCounts", VtIntArray{2, 3});
    rig.Compare("the curves' topology");
    rig.Set("/World/Quad.primvars:displayColor", VtVec3fArray{{0, 0, 1}});
    rig.Compare("a colour");
    rig.Set("/World/Box.size", 3.0);
    rig.Compare("a cube's size");
    rig.Set("/World.xformOp:translate", GfVec3d(0, 7, 0));
    rig.Compare("the root's transform");
    rig.Set("/World/Hidden.visibility", TfToken("inherited"));
    rig.Compare("visibility");
    rig.Set("/World/Proxy.purpose", TfToken("render"));
    rig.Compare("purpose");
    rig.Copy("/World/Strands", "/Strands");
    rig.Compare("a new prim");
    rig.Remove("/World/Hidden");
    rig.Compare("a removal");
}

void EditInstances(Rig &rig) {
    rig.Set("/World/Forest.protoIndices", VtIntArray{1, 1, 0, 2});
    rig.Compare("an instancer's indices");
    rig.Set("/World/Forest.invisibleIds", VtInt64Array{0, 1});
    rig.Compare("its hidden instances");
    rig.Set("/World/Forest/Tree/Trunk.height", 5.0);
    rig.Compare("its prototype");
    rig.Set("/Chair/Seat.xformOp:translate", GfVec3d(0, 0, 4));
    rig.Compare("a native prototype");
    rig.Copy("/World/Left", "/Third");
    rig.Compare("a new instance");
    rig.Prim("/World/Right").SetInstanceable(false);
    rig.Set("/World/Right/Chair.visibility", TfToken("invisible"));
    rig.Compare("an instance that is none any more");
    rig.Prim("/World/Forest").SetActive(false);
    rig.Compare("a deactivated instancer");
}

void EditHair(Rig &rig) {
    rig.Set("/Head/Scalp.points", VtVec3fArray{{0, 0, 0}, {0, 1, 1}, {1, 2, 1}, {1, 0, 0}}, 10);
    rig.Compare("the scalp's pose");
    rig.Set("/Head/Scalp.points", VtVec3fArray{{0, 0, 0}, {0, 0, 1}, {1, -1, 1}, {1, -1, 0}}, 0);
    rig.Play(9);
    rig.Set("/Head/Scalp.xformOp:translate", GfVec3d(2, 0, 0));
    rig.Compare("the scalp's transform");
    rig.Set("/Head/Hair.hairProc:paramuv", VtVec2fArray{{1, 1}, {0, 0.5f}});
    rig.Compare("the binding");
    rig.Target("/Loose.hairProc:target", {SdfPath("/Head/Scalp")});
    rig.Compare("curves that become hair");
    rig.Target("/Head/Hair.hairProc:target", {});
    rig.Compare("hair that becomes curves");
    rig.Copy("/Head/Scalp", "/Scalp");
    rig.Set("/Scalp.visibility", TfToken("invisible"));
    rig.Target("/Loose.hairProc:target", {SdfPath("/Scalp")});
    rig.Remove("/Head");
    rig.Compare("another target");
}

void EditGuides(Rig &rig) {
    rig.Set("/Guides.hairProc:fill:perTriangle", 9);
    rig.Compare("the number of strands");
    rig.Set("/Guides.hairProc:sim:wind", GfVec3f(0, 0, 20), 10);
    rig.Compare("the wind");
    rig.Set("/Ball.radius", 0.6);
    rig.Compare("the collider");
    rig.Prim("/Guides").RemoveProperty(TfToken("hairProc:fill:perTriangle"));
    rig.Compare("bare guides");
}

} // namespace

int main(int argc, char **argv) try {
    if (argc != 3) {
        throw std::runtime_error("usage: test_geometry observer|adapter|plugin FILE");
    }
    Rig rig(argv[1], argv[2]);
    for (const double time : {0.0, 2.5, 10.0, 6.0}) {
        rig.Play(time);
    }
    if (rig.Prim("/World")) {
        EditGeometry(rig);
        EditInstances(rig);
    } else if (rig.Prim("/Guides")) {
        EditGuides(rig);
    } else {
        EditHair(rig);
    }
    rig.Play(1);
    return rig.hasFailed;
} catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << std::endl;
    return 1;
}
