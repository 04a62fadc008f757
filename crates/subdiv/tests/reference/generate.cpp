// Prints what OpenSubdiv makes of each cage on standard input. In this folder:
//
//   c++ -std=c++17 generate.cpp -losdCPU -o generate && ./generate < cages.txt > refined.txt
//
// A cage is a run of lines `key values...`, ended by `refine LEVEL NAME`. Its keys carry over to
// the next, until `clear`.

#include <opensubdiv/far/primvarRefiner.h>
#include <opensubdiv/far/topologyDescriptor.h>

#include <array>
#include <cstdio>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

using namespace OpenSubdiv;
using Cage = std::map<std::string, std::vector<double>>;

template <int N> struct Value {
    std::array<double, N> parts;
    void Clear() { parts.fill(0); }
    void AddWithWeight(const Value& other, double weight) {
        for (int i = 0; i < N; ++i) parts[i] += weight * other.parts[i];
    }
};

template <class T> std::vector<T> as(const std::vector<double>& numbers) {
    return {numbers.begin(), numbers.end()};
}

template <int N> std::vector<Value<N>> values(const std::vector<double>& numbers) {
    std::vector<Value<N>> all(numbers.size() / N);
    for (size_t i = 0; i < numbers.size(); ++i) all[i / N].parts[i % N] = numbers[i];
    return all;
}

template <int N> void print(const Value<N>& value) {
    for (double part : value.parts) std::printf(" %.6g", part);
}

void refine(Cage cage, int level, const std::string& name) {
    auto option = [&](const char* key, int fallback) {
        return cage[key].empty() ? fallback : int(cage[key][0]);
    };
    Sdc::Options options;
    options.SetVtxBoundaryInterpolation(Sdc::Options::VtxBoundaryInterpolation(option("boundary", 2)));
    options.SetFVarLinearInterpolation(Sdc::Options::FVarLinearInterpolation(option("linear", 2)));
    options.SetTriangleSubdivision(Sdc::Options::TriangleSubdivision(option("smoothTriangles", 0)));

    auto points = values<3>(cage["points"]);
    auto uvs = values<2>(cage["uvs"]);
    auto counts = as<int>(cage["counts"]), indices = as<int>(cage["indices"]);
    auto creases = as<int>(cage["creases"]), corners = as<int>(cage["corners"]);
    auto holes = as<int>(cage["holes"]), uvIndices = as<int>(cage["uvIndices"]);
    auto creaseWeights = as<float>(cage["creaseSharpnesses"]);
    auto cornerWeights = as<float>(cage["cornerSharpnesses"]);

    Far::TopologyDescriptor::FVarChannel channel;
    channel.numValues = uvs.size();
    channel.valueIndices = uvIndices.data();
    Far::TopologyDescriptor mesh;
    mesh.numVertices = points.size();
    mesh.numFaces = counts.size();
    mesh.numVertsPerFace = counts.data();
    mesh.vertIndicesPerFace = indices.data();
    mesh.numCreases = creaseWeights.size();
    mesh.creaseVertexIndexPairs = creases.data();
    mesh.creaseWeights = creaseWeights.data();
    mesh.numCorners = corners.size();
    mesh.cornerVertexIndices = corners.data();
    mesh.cornerWeights = cornerWeights.data();
    mesh.numHoles = holes.size();
    mesh.holeIndices = holes.data();
    mesh.numFVarChannels = !uvs.empty();
    mesh.fvarChannels = &channel;

    using Factory = Far::TopologyRefinerFactory<Far::TopologyDescriptor>;
    Factory::Options how(Sdc::SchemeType(option("scheme", 1)), options);
    std::unique_ptr<Far::TopologyRefiner> refiner(Factory::Create(mesh, how));
    Far::TopologyRefiner::UniformOptions uniform(level);
    uniform.fullTopologyInLastLevel = true;
    refiner->RefineUniform(uniform);

    Far::PrimvarRefinerReal<double> primvars(*refiner);
    for (int next = 1; next <= level; ++next) {
        std::vector<Value<3>> finer(refiner->GetLevel(next).GetNumVertices());
        primvars.Interpolate(next, points, finer);
        points = finer;
        if (uvs.empty()) continue;
        std::vector<Value<2>> finerUvs(refiner->GetLevel(next).GetNumFVarValues());
        primvars.InterpolateFaceVarying(next, uvs, finerUvs);
        uvs = finerUvs;
    }

    const Far::TopologyLevel& last = refiner->GetLevel(level);
    std::printf("name %s\n", name.c_str());
    if (!uvs.empty()) {
        // Each face's first and third corners reach nearly every value, in half the text.
        std::printf("uvs");
        for (int face = 0; face < last.GetNumFaces(); ++face)
            for (int corner : {0, 2}) print(uvs[last.GetFaceFVarValues(face)[corner]]);
        std::printf("\n");
        return;
    }
    std::printf("points");
    for (auto& point : points) print(point);
    std::printf("\nindices");
    for (int face = 0; face < last.GetNumFaces(); ++face)
        for (int point : last.GetFaceVertices(face)) std::printf(" %d", point);
    std::printf("\nholes");
    for (int face = 0; face < last.GetNumFaces(); ++face)
        if (last.IsFaceHole(face)) std::printf(" %d", face);
    std::printf("\n");
}

int main() {
    Cage cage;
    for (std::string line, key, name; std::getline(std::cin, line);) {
        std::istringstream words(line);
        if (!(words >> key) || key == "#") continue;
        if (key == "clear") {
            cage.clear();
        } else if (int level; key == "refine" && words >> level >> name) {
            refine(cage, level, name);
        } else {
            cage[key].clear();
            for (double number; words >> number;) cage[key].push_back(number);
        }
    }
}
