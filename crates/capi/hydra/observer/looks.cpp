// Materials, subsets, lights and cameras.

#include "translate.h"
#include "value.h"

#include <pxr/base/tf/stringUtils.h>
#include <pxr/imaging/hd/materialBindingsSchema.h>
#include <pxr/imaging/hd/retainedDataSource.h>

#include <algorithm>
#include <utility>

PXR_NAMESPACE_USING_DIRECTIVE

namespace primrow {
namespace {

using Container = HdContainerDataSourceHandle;

TfTokenVector Names(const Container &container) {
    return container ? container->GetNames() : TfTokenVector();
}

/// A child by a name that may be empty or hold slashes, which `ContainerAt` would take apart.
Container Child(const Container &container, const TfToken &name) {
    return container ? HdContainerDataSource::Cast(container->Get(name)) : nullptr;
}

void Put(const std::string &at, const HdDataSourceBaseHandle &source, std::vector<Field> *fields) {
    if (const auto leaf = HdSampledDataSource::Cast(source)) {
        fields->push_back({at, leaf});
    }
}

template <class T> void PutValue(const std::string &at, T value, std::vector<Field> *fields) {
    fields->push_back({at, HdRetainedSampledDataSource::New(VtValue(value))});
}

/// The network of a render context. The universal one has no name.
Container Network(const Container &data, const char *context) {
    return Child(ContainerAt(data, "material"), TfToken(context));
}

/// The node that a connection reads.
Container Upstream(const Container &network, const Container &connection) {
    const auto name = ValueAt(connection, "upstreamNodePath").GetWithDefault<TfToken>();
    return connection ? Child(ContainerAt(network, "nodes"), name) : nullptr;
}

/// Hydra may name a node by its path, whose slashes would part a locator.
std::string NodeName(const TfToken &name) { return TfStringReplace(name, "/", "|"); }

void PutConnection(const std::string &at, const Container &connection, std::vector<Field> *fields) {
    const auto node = ValueAt(connection, "upstreamNodePath").GetWithDefault<TfToken>();
    PutValue(at + "/node", NodeName(node), fields);
    Put(at + "/output", SourceAt(connection, "upstreamNodeOutputName"), fields);
}

/// What is connected to an input of a node, if anything is.
Container Connection(const Container &node, const TfToken &input) {
    const Container all = ContainerAt(node, "inputConnections");
    const auto list = all ? HdVectorDataSource::Cast(all->Get(input)) : nullptr;
    return list && list->GetNumElements() > 0 ? HdContainerDataSource::Cast(list->GetElement(0))
                                              : nullptr;
}

void PutNode(const std::string &at, const Container &node, std::vector<Field> *fields) {
    Put(at + "/id", SourceAt(node, "nodeIdentifier"), fields);
    const Container parameters = ContainerAt(node, "parameters");
    for (const TfToken &name : Names(parameters)) {
        const Container parameter = Child(parameters, name);
        // The value of a connected input stands in for a node that is not known.
        const std::string input = name.GetString() + (Connection(node, name) ? "/value" : "");
        Put(at + "/inputs/" + input, SourceAt(parameter, "value"), fields);
        if (!ValueAt(parameter, "colorSpace").GetWithDefault<TfToken>().IsEmpty()) {
            Put(at + "/colorSpaces/" + name.GetString(), SourceAt(parameter, "colorSpace"), fields);
        }
    }
    for (const TfToken &name : Names(ContainerAt(node, "inputConnections"))) {
        if (const Container connection = Connection(node, name)) {
            PutConnection(at + "/inputs/" + name.GetString(), connection, fields);
        }
    }
}

/// Exporters connect the terminal whether or not anything is displaced.
bool Displaces(const Container &node) {
    const VtValue amount = ValueAt(node, "parameters/displacement/value");
    return Connection(node, TfToken("displacement")) || (!amount.IsEmpty() && amount != 0.0f);
}

/// Puts a `UsdPreviewSurface`'s own values side by side. Returns whether they say all of it.
bool PutPreview(const Container &node, std::vector<Field> *fields) {
    if (ValueAt(node, "nodeIdentifier") != TfToken("UsdPreviewSurface")) {
        return false;
    }
    // A material with no input at all would have no surface.
    PutValue("material/opacityThreshold", 0.0, fields);
    const Container parameters = ContainerAt(node, "parameters");
    for (const TfToken &name : Names(parameters)) {
        const Container parameter = Child(parameters, name);
        if (name == "useSpecularWorkflow") {
            const bool isUsed = ValueAt(parameter, "value").GetWithDefault<int>() != 0;
            PutValue("material/useSpecularWorkflow", isUsed, fields);
        } else {
            Put("material/" + name.GetString(), SourceAt(parameter, "value"), fields);
        }
    }
    const TfTokenVector inputs = Names(ContainerAt(node, "inputConnections"));
    const auto isConnected = [&](const TfToken &name) { return bool(Connection(node, name)); };
    return std::none_of(inputs.begin(), inputs.end(), isConnected);
}

} // namespace

HdSampledDataSourceHandle MaterialBinding(const Container &data) {
    // With none for previews, this gives the one for all purposes.
    const auto bindings = HdMaterialBindingsSchema::GetFromParent(data);
    return bindings.GetMaterialBinding(TfToken("preview")).GetPath();
}

void TranslateSubsets(const HdSceneIndexBase &scene, const SdfPath &mesh,
                      std::vector<Field> *fields) {
    fields->push_back({"mesh/subsets", nullptr});
    for (const SdfPath &path : scene.GetChildPrimPaths(mesh)) {
        const HdSceneIndexPrim prim = scene.GetPrim(path);
        const bool hasFaces = prim.primType == "geomSubset" &&
                              ValueAt(prim.dataSource, "geomSubset/type") == TfToken("typeFaceSet");
        const auto material = hasFaces ? MaterialBinding(prim.dataSource) : nullptr;
        if (material) {
            const std::string at = "mesh/subsets/" + path.GetName();
            Put(at + "/indices", SourceAt(prim.dataSource, "geomSubset/indices"), fields);
            Put(at + "/materialBinding", material, fields);
        }
    }
}

void TranslateMaterial(const Container &data, std::vector<Field> *fields) {
    fields->push_back({"material", nullptr});
    const auto terminal = [](const Container &network, const std::string &name) {
        return ContainerAt(network, "terminals/" + name);
    };
    const Container universal = Network(data, "");
    const bool isPlain = PutPreview(Upstream(universal, terminal(universal, "surface")), fields);

    const Container materialX = Network(data, "mtlx");
    const bool hasMaterialX = bool(terminal(materialX, "surface"));
    const Container network = hasMaterialX ? materialX : universal;
    const bool displaces = Displaces(Upstream(network, terminal(network, "displacement")));
    if (!terminal(network, "surface") || (isPlain && !hasMaterialX && !displaces)) {
        return;
    }
    PutConnection("material/network/surface", terminal(network, "surface"), fields);
    if (displaces) {
        PutConnection("material/network/displacement", terminal(network, "displacement"), fields);
    }
    const Container nodes = ContainerAt(network, "nodes");
    for (const TfToken &name : Names(nodes)) {
        PutNode("material/network/nodes/" + NodeName(name), Child(nodes, name), fields);
    }
}

void TranslateLight(const Container &data, std::vector<Field> *fields) {
    fields->push_back({"light", nullptr});
    const auto at = [](const TfToken &name) { return "light/" + TfStringReplace(name, ":", "/"); };

    // UsdImaging has the inputs in a node of the light's own network. Older sources list them.
    const Container network = Network(data, "");
    const Container node = Upstream(network, ContainerAt(network, "terminals/light"));
    const Container inputs = node ? ContainerAt(node, "parameters") : ContainerAt(data, "light");
    for (const TfToken &name : Names(inputs)) {
        Put(at(name), node ? SourceAt(Child(inputs, name), "value") : inputs->Get(name), fields);
    }
}

void TranslateCamera(const Container &data, std::vector<Field> *fields) {
    fields->push_back({"camera", nullptr});
    const Container camera = ContainerAt(data, "camera");
    for (const std::string name : {"projection", "clippingRange", "clippingPlanes", "fStop",
                                   "focusDistance", "exposure"}) {
        Put("camera/" + name, SourceAt(camera, name), fields);
    }
    // Hydra has these in scene units, and USD in tenths of one.
    for (const std::string name : {"focalLength", "horizontalAperture", "verticalAperture",
                                   "horizontalApertureOffset", "verticalApertureOffset"}) {
        if (const VtValue value = ValueAt(camera, name); value.IsHolding<float>()) {
            PutValue("camera/" + name, 10.0 * value.UncheckedGet<float>(), fields);
        }
    }
    for (const auto &[from, to] : {std::pair{"shutterOpen", "shutter:open"},
                                   {"shutterClose", "shutter:close"},
                                   {"exposureTime", "exposure:time"},
                                   {"exposureIso", "exposure:iso"},
                                   {"exposureFStop", "exposure:fStop"},
                                   {"exposureResponsivity", "exposure:responsivity"}}) {
        Put(std::string("camera/") + to, SourceAt(camera, from), fields);
    }
}

} // namespace primrow
